import assert from 'node:assert/strict';
import { agent, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const { options } = scriptedModel([
  reply.text('It looks bad.'),
  reply.text('{"severity": "high", "owner": "billing"}'),
  reply.text('We are sorry for the outage.'),
]);

// #region output
const triager = agent('triager', { output: z.object({ severity: z.enum(['low', 'high']), owner: z.string() }) });

const outcome = await triager.run('Checkout is down.', options);
if (outcome.status === 'done') console.log(outcome.output.severity);
// #endregion

assert.deepEqual([outcome.attempts, outcome.output?.owner], [2, 'billing']);

// #region sign-off
const writer = agent('writer', {
  completion: { verify: () => pending({ kind: 'review', prompt: 'May this go out?' }), maxAttempts: 3 },
});

const draft = await writer.run('Write to the customers.', options);
assert(draft.status === 'pending');
const answers = draft.requests.map(({ id }) => ({ id, ok: true }));
const sent = await writer.resume(draft.checkpoint, { ...options, answers });
// #endregion

assert.equal(sent.status, 'done');
