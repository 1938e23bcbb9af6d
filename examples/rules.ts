import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool, type RuleEvent, rule, toMermaid } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { assign, setup } from 'xstate';
import { z } from 'zod';
import { release, releaser } from './rules/release.js';

const toolkit = await createToolkit({
  builtins: false,
  extraTools: ['edit', 'test', 'deploy'].map((name) => defineTool({ name, description: name, run: () => 'ok' })),
});

// This scripted model tries to slip an edit in between the tests and the deploy, and then to stop early.
const model = scriptedModel([
  reply.calls([{ name: 'test' }, { name: 'edit' }, { name: 'deploy' }]),
  reply.text('Released.'),
  reply.calls([{ name: 'test' }, { name: 'deploy' }]),
  reply.text('Released.'),
]);
const { options } = model;

// #region events
for await (const event of releaser.stream('Release the fix.', { ...options, toolkit })) {
  if (event.type === 'rule') console.log(`${event.rule}: ${event.from ?? '(start)'} → ${event.state}`);
  if (event.type === 'denial') console.log(`${event.rule} denied ${event.name} in ${event.state}`);
}
// #endregion
model.assertDone();
console.log(toMermaid(release));

const lookUp = defineTool({
  name: 'look_up',
  description: 'Gives an order.',
  inputSchema: z.object({ orderId: z.string() }),
  run: ({ orderId }) => ({ orderId, total: 80 }),
});
const refund = defineTool({
  name: 'refund',
  description: 'Refunds an order.',
  inputSchema: z.object({ orderId: z.string(), amount: z.number().positive() }),
  run: () => 'refunded',
});

// #region helpers
const refundRules = [
  rule.requires(refund, { after: lookUp, key: 'orderId' }),
  rule.atMost(refund, 1, { key: 'orderId' }),
];
// #endregion

// #region context
const allowance = setup({
  types: {} as { context: { left: number }; events: RuleEvent<{ amount: number }> },
  guards: { fits: ({ context, event }) => event.args.amount <= context.left },
  actions: { spend: assign(({ context, event }) => ({ left: context.left - event.args.amount })) },
}).createMachine({
  id: 'allowance',
  description: 'The refunds of one conversation may add up to 100.',
  context: { left: 100 },
  initial: 'open',
  states: { open: { on: { refund: { guard: 'fits', actions: 'spend' } } } },
});
// #endregion

const refundOf = (orderId: string) => ({ name: 'refund', args: { orderId, amount: 80 } });
const lookUpOf = (orderId: string) => ({ name: 'look_up', args: { orderId } });
const eager = scriptedModel([
  reply.calls([refundOf('A'), lookUpOf('A'), lookUpOf('B'), refundOf('A'), refundOf('B')]),
  reply.text('Order A is refunded.'),
]);
const support = agent('support', { uses: { tools: [lookUp, refund] }, rules: [...refundRules, allowance] });
const { result } = await support.run('Refund orders A and B.', eager.options);
assert.deepEqual(
  result?.toolCalls.map(({ isError }) => isError),
  [true, false, false, false, true],
);
