import { defineTool } from 'loopchart';
import { z } from 'zod';

// The shop's database: what each order cost, in dollars.
export const prices = new Map([['A-17', 24]]);

export const lookUp = defineTool({
  name: 'look_up',
  description: 'Tells what an order cost.',
  inputSchema: z.object({ order: z.string() }),
  run: ({ order }) => {
    if (!prices.has(order)) throw new Error(`There is no order ${order}.`);
    return `Order ${order} cost $${prices.get(order)}.`;
  },
});

export const refund = defineTool({
  name: 'refund',
  description: 'Pays money back for an order.',
  inputSchema: z.object({ order: z.string(), dollars: z.number().positive() }),
  run: ({ order, dollars }) => `Paid back $${dollars} for order ${order}.`,
});
