// Needs DATABASE_URL. The model is scripted.
import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool } from 'loopchart';
import { postgresStore } from 'loopchart/postgres';
import { reply, scriptedModel } from 'loopchart/testing';

const url = process.env.DATABASE_URL;
assert(url, 'Set DATABASE_URL to the URL of a PostgreSQL database.');
const scripted = scriptedModel([reply.call('refund', {}), reply.text('Refunded.')]);
const refund = defineTool({ name: 'refund', description: 'Refunds an order.', needsApproval: true, run: () => 'sent' });
const toolkit = await createToolkit({ extraTools: [refund] });

// #region store
const store = postgresStore(url);
const loop = agent('support', {}).loop({ ...scripted.options, store }, toolkit);

const runId = `ada/${crypto.randomUUID()}`;
const paused = await loop.run('Refund my order.', { runId });
assert(paused.status === 'pending');

// Any process that can reach the database may do this part.
const outcome = await loop.resume(runId, { answers: paused.requests.map(({ id }) => ({ id, ok: true })) });
// #endregion

// #region list
const query = { prefix: 'ada/', status: 'done', limit: 20 } as const;
let page = await store.list(query);
while (page.length > 0) {
  for (const run of page) console.log(run.runId, new Date(run.updatedAt));
  page = await store.list({ ...query, after: page.at(-1)?.cursor });
}
// #endregion

await store.close();
assert.equal(outcome.status, 'done');
