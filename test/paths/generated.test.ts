import { CAUSES } from 'loopchart';
import { loopPaths, pathCoverage } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { fullest } from './fullest.js';

const { given, ran } = await fullest();
const paths = await loopPaths(given);

for (const path of paths) it(path.description, () => path.run());

it('covers every state and transition of the fullest chart, and excuses one', () => {
  const coverage = pathCoverage(paths);
  coverage.assertComplete();
  const complete = { missed: [], unreachable: [], percent: 100 };
  // With input guardrails, a message is read as soon as it has been screened.
  const unreachable = [{ label: 'running.ready: [hasUnreadMessage] / readInbox' }];
  expect(coverage).toMatchObject({
    states: complete,
    transitions: { ...complete, unreachable },
    untrippedGuardrails: [],
  });
});

it('ends for every cause, but for the pause that waitFor takes over and the budgets of long runs', () => {
  const causes = new Set(paths.map(({ cause }) => cause));
  expect(CAUSES.filter((cause) => !causes.has(cause))).toEqual(['maxCost', 'stuck', 'awaitingAnswer']);
});

it("has run none of the agent's own parts", () => expect(ran).toEqual([]));
