import { agent } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { withinPrice } from './guardrail.js';
import { show } from './show.js';
import { lookUp, refund } from './tools.js';
import { statesEachRefund } from './verifier.js';

const support = agent('support', {
  soul: 'You help the customers of a small shop.',
  uses: { tools: [lookUp, refund] },
  guardrails: [withinPrice],
  completion: { verify: statesEachRefund, maxAttempts: 3 }, // New
});

const scripted = scriptedModel([
  reply.call('refund', { order: 'A-17', dollars: 24 }),
  reply.text('All sorted!'),
  reply.text('I have refunded $24.00.'),
]);

show(await support.run('Order A-17 arrived broken.', scripted.options));
