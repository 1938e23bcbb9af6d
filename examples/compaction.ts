import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

const pages = Array.from({ length: 30 }, (_, page) => reply.call('read', { page }));
const { options, requests } = scriptedModel([...pages, reply.text('The manual is consistent.')]);
const read = defineTool({ name: 'read', description: 'Reads a page.', run: () => 'Some words. '.repeat(500) });
const toolkit = await createToolkit({ extraTools: [read] });

// #region compaction
const reviewer = agent('reviewer', { budget: { maxTurns: 200 } });
const loop = reviewer.loop({ ...options, compaction: { windowTokens: 16_000 } }, toolkit);

for await (const event of loop.stream('Review the whole manual.')) {
  if (event.type === 'compaction') console.log(`${event.tokens.before} tokens became ${event.tokens.after}.`);
}
// #endregion

assert.equal(requests.length, 31);
assert.ok(requests.every(({ body }) => JSON.stringify(body).length < 16_000 * 4));
