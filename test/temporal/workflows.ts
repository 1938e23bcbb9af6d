import { condition, continueAsNew, defineUpdate, setHandler } from '@temporalio/workflow';
import { loopWorkflow, runLoop } from '../../src/temporal/workflow/index.js';

export { loopWorkflow };

export async function twoLoops(input) {
  await runLoop(input);
  return loopWorkflow({ ...input, prompt: 'again' });
}

export async function twoLoopsAtOnce(input) {
  const both = await Promise.allSettled([runLoop(input), runLoop({ ...input, prompt: 'again' })]);
  return both.map(({ value, reason }) => value?.text ?? reason.message);
}

export async function twoLoopsTwice(input, isContinued) {
  const result = await twoLoops(input);
  return isContinued ? result : continueAsNew(input, true);
}

export async function loopInHandler(input) {
  let outcome;
  setHandler(defineUpdate('ask'), async () => {
    outcome = await runLoop(input);
  });
  await condition(() => outcome !== undefined);
  return outcome.status;
}
