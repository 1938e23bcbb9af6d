import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool, type Hooks } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

const { options } = scriptedModel([reply.call('customer', {}), reply.text('Found her.')]);
const customer = defineTool({ name: 'customer', description: 'Looks one up.', run: () => 'Ada, ada@example.com' });
const toolkit = await createToolkit({ extraTools: [customer] });

// #region hooks
const hooks: Hooks = {
  afterTool: ({ result }) => ({ result: { ...result, output: result.output.replace(/\S+@\S+/g, '[email]') } }),
};
// #endregion

// #region places
const support = agent('support', { budget: { maxToolCalls: 5 } }); // The spec
const loop = support.loop({ ...options, hooks }, toolkit); // The loop's options
const outcome = await loop.run('Find Ada.', { signal: AbortSignal.timeout(60_000) }); // One run's options
// #endregion

assert.equal(outcome.result.toolCalls[0]?.output, 'Ada, [email]');
