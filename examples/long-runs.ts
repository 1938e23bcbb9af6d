import assert from 'node:assert/strict';
import { agent, defineTool, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

const usage = { promptTokens: 100_000, completionTokens: 10_000 };
const look = reply.call('look', {}, { usage });
const done = reply.text('The build is mended.', { usage });
const down = reply.httpError(503, 'The server is overloaded.');
const tools = [defineTool({ name: 'look', description: 'Shows the build log.', run: () => 'The build is red.' })];
const fixer = agent('fixer', { uses: { tools } });

/** Options that reach a scripted model, so that this file runs offline. */
const scripted = (...script: (typeof down)[]) => ({ ...scriptedModel(script).options, retries: 0 });

{
  const options = scripted(look, down, done, done);
  // #region retry
  const store = memoryStore();
  let outcome = await fixer.run('Mend the build.', { ...options, store });
  if (outcome.cause === 'model' || outcome.cause === 'maxTurns') {
    outcome = await fixer.resume(outcome.runId, { ...options, store, retry: true, budget: { maxTurns: 50 } });
  }
  // #endregion
  assert.deepEqual([outcome.status, outcome.result.toolCallCount], ['done', 1]);

  // #region fork
  const other = await fixer.fork(outcome.runId, { ...options, store, turn: 1, prompt: 'Leave the tests as they are.' });
  // #endregion
  assert.equal(other.result.messages.at(-2)?.content, 'Leave the tests as they are.');
}

{
  const options = scripted(down, down, done);
  // #region fallbacks
  const outcome = await fixer.run('Mend the build.', {
    ...options,
    model: 'large',
    fallbacks: [
      { model: 'small' },
      { model: 'spare', style: 'anthropic', baseUrl: 'https://spare.example', apiKey: process.env.SPARE_KEY },
    ],
  });
  console.log(`${outcome.result.model} answered.`);
  // #endregion
  assert.deepEqual([outcome.status, outcome.result.model], ['done', 'spare']);
}

{
  const options = scripted(look, look);
  // #region cost
  const thrifty = agent('fixer', { uses: { tools }, budget: { maxCost: 0.5 } });
  const prices = { large: { input: 2, output: 10, cachedInput: 0.2 } };
  const outcome = await thrifty.run('Mend the build.', { ...options, model: 'large', prices });
  console.log(outcome.result.usage.cost);
  // #endregion
  assert.equal(outcome.stoppedBy, 'the run used up maxCost (0.5), with 0.6 spent');
}

{
  const options = scripted(look, look, look, look, look);
  // #region stuck
  const status = defineTool({
    name: 'status',
    description: 'Asks after the build.',
    polls: true,
    run: () => 'Running.',
  });
  const watchful = agent('fixer', { uses: { tools: [...tools, status] }, budget: { maxRepeats: 3 } });
  const outcome = await watchful.run('Mend the build.', options);
  if (outcome.cause === 'stuck') console.log(outcome.stoppedBy);
  // #endregion
  assert.deepEqual([outcome.cause, outcome.turns], ['stuck', 5]);
}
