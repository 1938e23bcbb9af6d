import assert from 'node:assert/strict';
import { agent, asyncGuardrail, createToolkit, defineTool, guardrailFor } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const { options } = scriptedModel([
  reply.call('refund', { order: '1042', cents: 2400 }),
  reply.call('find_order', { order: '1042' }),
  reply.call('refund', { order: '1042', cents: 2400 }),
  reply.text('I refunded $20.00.'),
  reply.call('my_orders'),
  reply.text('You have one order, 1042.'),
]);
const isFrozen = async (order: string): Promise<boolean> => order === '1041';
const findOrder = defineTool({ name: 'find_order', description: 'Looks an order up.', run: () => 'One teapot.' });

// #region approval
const refund = defineTool({
  name: 'refund',
  description: 'Refunds an order.',
  inputSchema: z.object({ order: z.string(), cents: z.number().int() }),
  needsApproval: ({ cents }) => cents > 1000 && { prompt: `Refund ${cents} cents?` },
  run: ({ cents }) => `Refunded ${cents} cents.`,
});
// #endregion

// #region guardrails
const support = agent('support', {
  guardrails: [
    guardrailFor(refund, ({ order }, { calls }) => {
      const found = calls.filter((call) => call.name === 'find_order' && !call.isError);
      return found.some((call) => call.args.order === order) ? 'allow' : 'look it up first';
    }),
    asyncGuardrail(guardrailFor(refund, async ({ order }) => ((await isFrozen(order)) ? 'it is frozen' : 'allow'))),
  ],
  inputGuardrails: [(prompt) => (/\d{16}/.test(JSON.stringify(prompt)) ? 'do not send card numbers' : 'allow')],
});
// #endregion

const loop = support.loop(options, await createToolkit({ extraTools: [findOrder, refund] }));
assert.equal((await loop.run('My card is 4242424242424242.')).cause, 'inputDenied');
const paused = await loop.run('My teapot broke.');
assert(paused.status === 'pending');

// #region edit
const answers = paused.requests.map(({ id, call }) => ({ id, ok: true, args: { ...call.args, cents: 2000 } }));
const outcome = await loop.resume(paused.checkpoint, { answers });
// #endregion

assert.match(outcome.result.toolCalls[0]?.output ?? '', /look it up first/);
assert.match(outcome.result.toolCalls[2]?.output ?? '', /^Refunded 2000 cents/);

const ordersOf = (user: string): string[] => (user === 'alice' ? ['1042'] : []);

// #region context
const myOrders = defineTool({
  name: 'my_orders',
  description: "Lists the customer's orders.",
  run: (_, { run }) => ordersOf((run.context as { user: string }).user),
});
const clerk = agent('clerk', { uses: { tools: [myOrders] } });

const { result } = await clerk.run('What have I ordered?', { ...options, context: { user: 'alice' } });
// #endregion

assert.equal(result.toolCalls[0]?.output, '["1042"]');
