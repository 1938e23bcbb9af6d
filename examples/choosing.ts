import assert from 'node:assert/strict';
import { agent, createLoopMachine, createToolkit, defineTool, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { createActor, toPromise } from 'xstate';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel((_, index) =>
  index % 2 ? reply.text('It arrives today.') : reply.call('track', {}),
);
const track = defineTool({ name: 'track', description: 'Tracks the order.', run: () => 'It arrives today.' });

// #region agent
const support = agent('support', {
  soul: 'You help the customers of a small shop.', // The system prompt
  uses: { tools: [track] },
});
// #endregion

// #region run
const outcome = await support.run('Where is my order?', options);
// #endregion

// #region thread
const thread = support.thread('ticket-1', { ...options, store: memoryStore() });
await thread.send('Where is my order?');
const second = await thread.send('And where is it now?');
// #endregion

// #region loop
const toolkit = await createToolkit({ extraTools: [track] });
const loop = agent('support', { soul: 'You help the customers of a small shop.' }).loop(options, toolkit);
const running = loop.run('Where is my order?');
console.log(loop.status); // running
// #endregion
assert.equal(loop.status, 'running');
const looped = await running;

// #region machine
const machine = createLoopMachine(support, options);
const actor = createActor(machine, { input: { prompt: 'Where is my order?' } }).start();
const output = await toPromise(actor);
// #endregion

for (const { status, result } of [outcome, second, looped, output]) {
  assert.equal(status, 'done');
  assert.equal(result.toolCalls[0]?.output, 'It arrives today.');
}
