// Only compiled. A type that release 0.1.0 exported keeps its narrow form, and these are the wider ones that functions take.
import {
  type Approval,
  agent,
  createLoopMachine,
  createToolkit,
  defineTool,
  harness,
  type Judgement,
  Loop,
  type LoopOptions,
  memoryStore,
  pending,
  type Tool,
  type VerifyInput,
  type WithRun,
} from 'loopchart';
import { useLoop } from 'loopchart/react';
import { loopActivities } from 'loopchart/temporal';
import { loopPaths } from 'loopchart/testing';
import { fromPromise } from 'xstate';
import { z } from 'zod';

const clerk = agent('clerk', { output: z.object({ cents: z.number() }) });
const store = memoryStore();

export const hooksHaveTheRun: unknown[] = [
  clerk.loop({ hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.run('Go.', { hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.stream('Go.', { hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.resume('r', { hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.fork('r', { turn: 1, hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.thread('t', { store, hooks: { afterLLM: ({ run }) => run.runId } }),
  clerk.asTool({ hooks: { afterLLM: ({ run }) => run.runId } }),
  new Loop(clerk, { hooks: { afterLLM: ({ run }) => run.runId } }),
  createLoopMachine(clerk, { hooks: { afterLLM: ({ run }) => run.runId } }),
  loopActivities(clerk, { hooks: { afterLLM: ({ run }) => run.runId } }),
  loopPaths({ agent: async () => clerk, options: { hooks: { afterLLM: ({ run }) => run.runId } } }),
  { hooks: { afterLLM: ({ run }) => run.runId } } satisfies LoopOptions<WithRun>,
];

const pay = defineTool({ name: 'pay', description: 'Pays.', needsApproval: () => ({ prompt: 'Pay?' }), run: () => '' });
export const approvalsHavePrompts: unknown[] = [
  createToolkit({ extraTools: [{ ...pay, needsApproval: (_, { runId }) => ({ prompt: runId }) }] }),
  agent('payer', { uses: { tools: [{ ...pay, needsApproval: async () => ({ prompt: 'Pay?' }) }] } }),
  { ...pay, needsApproval: () => ({ prompt: 'Pay?' }) } satisfies Tool<Approval>,
];

const signOff = pending({ kind: 'review', prompt: 'Right?' });
export const personal = harness({ soul: ({ runId }) => runId, completion: { verify: () => signOff, maxAttempts: 1 } });
export const machine = createLoopMachine(clerk).provide({
  actors: { verify: fromPromise<Judgement, VerifyInput>(async ({ input }) => (input.grants ? { ok: true } : signOff)) },
});

export function useClerk(): number | undefined {
  const { steer, output } = useLoop(machine);
  steer('Wrong order.');
  return output?.cents;
}
