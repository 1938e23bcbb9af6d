import { guardrailFor } from 'loopchart';
import { prices, refund } from './tools.js';

export const withinPrice = guardrailFor(refund, ({ order, dollars }) => {
  const price = prices.get(order) ?? 0;
  return dollars <= price ? 'allow' : `The most that you can refund for ${order} is $${price}.`;
});
