import assert from 'node:assert/strict';
import { it } from 'node:test';
import { rule } from 'loopchart';
import { prove, reply, scriptedModel } from 'loopchart/testing';
import { support } from './support.js';

await it('does not refund more than the price', async () => {
  const scripted = scriptedModel([
    reply.call('look_up', { order: 'A-17' }),
    reply.call('refund', { order: 'A-17', dollars: 500 }),
    reply.text('Sorry, I cannot refund that much.'),
  ]);

  const outcome = await support.run('I want $500 for order A-17.', scripted.options);

  assert.match(outcome.result.toolCalls.at(-1)?.output ?? '', /^denied: The most that you can refund/);
  scripted.assertDone();
});

const options = {
  agent: support,
  calls: [
    { name: 'look_up', args: { order: 'A-17' } },
    { name: 'refund', args: { order: 'A-17', dollars: 24 } },
    { name: 'replace', args: { order: 'A-17' } },
  ],
  claims: [rule.never('replace', { after: 'refund' })],
};

await it('never replaces a refunded order, whatever the model does', async () => {
  const proof = await prove(options);

  // The claim would say nothing if one of the tools could never run.
  assert.deepEqual(proof.neverAllowed, []);
});
