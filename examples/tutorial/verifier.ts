import type { Verifier } from 'loopchart';

export const statesEachRefund: Verifier = ({ text, toolCalls }) => {
  const paid = toolCalls.filter(({ name, isError }) => name === 'refund' && !isError);
  const amounts = paid.map(({ args }) => `$${Number(args.dollars).toFixed(2)}`);
  const missing = amounts.find((amount) => !text.includes(amount));
  return missing ? { ok: false, reason: `Tell the customer that you refunded ${missing}.` } : { ok: true };
};
