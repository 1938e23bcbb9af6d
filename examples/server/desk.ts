import { agent, asyncGuardrail, defineTool, guardrailFor, type RunContext } from 'loopchart';
import { z } from 'zod';
import type { Database } from './shop.js';

// #region context
declare module 'loopchart' {
  interface Register {
    context: { user: { id: string }; db: Database };
  }
}
// #endregion

/** The customer comes from the context and never from the model, so no prompt reaches another customer's order. */
async function orderOf(id: string, { user, db }: RunContext) {
  const sql = 'SELECT item, cents FROM orders WHERE id = $1 AND customer = $2';
  return (await db.query<{ item: string; cents: number }>(sql, [id, user.id]))[0];
}

const findOrder = defineTool({
  name: 'find_order',
  description: "Gives the item and price of one of the customer's orders.",
  inputSchema: z.object({ order: z.string() }),
  idempotent: true,
  async run({ order }, { run }) {
    const found = await orderOf(order, run.context);
    return found ? `Order ${order}: one ${found.item}, ${found.cents} cents.` : 'The customer has no such order.';
  },
});

const refund = defineTool({
  name: 'refund',
  description: 'Refunds an amount in cents. An order can be refunded once.',
  inputSchema: z.object({ order: z.string(), cents: z.int().positive() }),
  needsApproval: ({ order, cents }) => ({ prompt: `Refund ${cents} cents for order ${order}?` }),
  async run({ order, cents }, { run }) {
    const sql = 'INSERT INTO refunds VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING cents';
    const paid = await run.context.db.query(sql, [order, cents]);
    return paid.length > 0 ? `Refunded ${cents} cents.` : 'That order was refunded before.';
  },
});

/** It is asked again when an approver edits the amount. */
const withinThePrice = asyncGuardrail(
  guardrailFor(refund, async ({ order, cents }, { context }) => {
    const price = (await orderOf(order, context))?.cents ?? 0;
    return cents <= price ? 'allow' : `the customer paid ${price} cents for that order`;
  }),
);

/** One agent serves every customer. */
export const desk = agent('desk', {
  soul: ({ context }) =>
    `You handle refunds for the customer ${context.user.id}. Look an order up before you refund it.`,
  uses: { tools: [findOrder, refund] },
  guardrails: [withinThePrice],
});
