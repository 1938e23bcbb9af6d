import assert from 'node:assert/strict';
import { agent, defineTool } from 'loopchart';
import { replayRun, reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const pay = defineTool({
  name: 'pay',
  description: 'Pays a sum.',
  inputSchema: z.object({ sum: z.number() }),
  run: () => assert.fail('A replay runs no tool.'),
});
const clerk = agent('clerk', {
  uses: { tools: [pay] },
  guardrails: [({ args }) => (Number(args.sum) > 100 ? 'the most is 100' : 'allow')],
});

// #region replay
const model = scriptedModel([
  reply.call('pay', { sum: 900 }, { id: 'first' }),
  reply.call('pay', { sum: 90 }, { id: 'second' }),
  reply.text('I paid 90.'),
]);
const { outcome, denied, assertDone } = await replayRun(
  { agent: clerk },
  { model, prompt: 'Pay the bill.', results: [{ id: 'second', output: 'paid' }] },
);

assert.equal(outcome.status, 'done');
assert.equal(denied.length, 1);
assertDone();
// #endregion
