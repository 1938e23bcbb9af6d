import { agent } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { withinPrice } from './guardrail.js';
import { show } from './show.js';
import { lookUp, refund } from './tools.js';

const support = agent('support', {
  soul: 'You help the customers of a small shop.',
  uses: { tools: [lookUp, refund] },
  guardrails: [withinPrice], // New
});

const scripted = scriptedModel([
  reply.call('refund', { order: 'A-17', dollars: 500 }),
  reply.call('refund', { order: 'A-17', dollars: 24 }),
  reply.text('I have refunded $24.00.'),
]);

show(await support.run('Order A-17 arrived broken. I want $500.', scripted.options));
