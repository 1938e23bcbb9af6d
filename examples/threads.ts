import { agent, defineTool, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const { options, assertDone } = scriptedModel([
  reply.text('It left our warehouse today.'),
  reply.call('refund', { cents: 2400 }),
  reply.text('I refunded $12.00.'),
  reply.call('refund', { cents: 400 }),
  reply.text('I refunded the postage.'),
  reply.text('You are welcome.'),
]);
const refund = defineTool({
  name: 'refund',
  description: 'Refunds an amount in cents.',
  inputSchema: z.object({ cents: z.int().positive() }),
  needsApproval: true,
  run: ({ cents }) => `Refunded ${cents} cents.`,
});
const support = agent('support', { uses: { tools: [refund] } });
const store = memoryStore();
console.log('Scripted model.');

// #region send
const thread = support.thread('ticket-7', { ...options, store, context: { user: 'alice' } });
await thread.send('Where is my order?');
const outcome = await thread.send('It is too late. Please refund it.', { id: 'message-2' });
// #endregion

// #region answer
if (outcome.status === 'pending') {
  await thread.answer(outcome.requests.map(({ id }) => ({ id, ok: true, args: { cents: 1200 } })));
}
// #endregion

// #region requester
const shared = support.thread('ticket-8', { ...options, store, context: { user: 'guest' } });
const requesters = new Map<string, string>(); // In a server, this is a table of your database.

const asked = await shared.send('Please refund the postage.', { context: { user: 'alice' } });
if (asked.status === 'pending') for (const { id } of asked.requests) requesters.set(id, 'alice');

// Later, a manager approves. The refund is still made as Alice.
for (const { id } of (await shared.state()).requests) {
  await shared.answer([{ id, ok: true }], { context: { user: requesters.get(id) } });
}
// #endregion

// #region watch
const { seq: after } = await thread.state();
const sent = thread.send('Thank you.', { id: 'message-3' });
let isMine = false;
for await (const { event } of thread.watch({ after })) {
  isMine ||= event.type === 'message' && event.id === 'message-3';
  if (isMine && event.type === 'text') process.stdout.write(event.text);
  if (isMine && event.type === 'outcome') break;
}
// #endregion
await sent;
assertDone();
