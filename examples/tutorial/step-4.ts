import { agent } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { withinPrice } from './guardrail.js';
import { replace } from './replace.js';
import { show } from './show.js';
import { lookUp, refund } from './tools.js';
import { statesEachRefund } from './verifier.js';

const support = agent('support', {
  soul: 'You help the customers of a small shop.',
  uses: { tools: [lookUp, refund, replace] }, // New: replace
  guardrails: [withinPrice],
  completion: { verify: statesEachRefund, maxAttempts: 3 },
});

const scripted = scriptedModel([reply.call('replace', { order: 'A-17' }), reply.text('A new one is on its way.')]);

let outcome = await support.run('Order A-17 arrived broken. Please send another.', scripted.options);

while (outcome.status === 'pending') {
  for (const request of outcome.requests) console.log(`The run waits for a manager: ${request.prompt}`);

  // Your app would ask a person here. This one approves everything.
  const answers = outcome.requests.map(({ id }) => ({ id, ok: true }));
  outcome = await support.resume(outcome.checkpoint, { ...scripted.options, answers });
}

show(outcome);
