import { agent, rule } from 'loopchart';
import { withinPrice } from './guardrail.js';
import { replace } from './replace.js';
import { lookUp, refund } from './tools.js';
import { statesEachRefund } from './verifier.js';

export const support = agent('support', {
  soul: 'You help the customers of a small shop.',
  uses: { tools: [lookUp, refund, replace] },
  guardrails: [withinPrice],
  completion: { verify: statesEachRefund, maxAttempts: 3 },
  rules: [
    // Look an order up before you refund or replace it.
    rule.requires([refund, replace], { after: lookUp, key: 'order' }),
    // Each order gets one refund or one replacement, and no more.
    rule.atMost([refund, replace], 1, { key: 'order' }),
  ],
});
