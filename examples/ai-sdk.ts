// A real AI SDK provider package, in front of a scripted server.
import assert from 'node:assert';
import { createAnthropic } from '@ai-sdk/anthropic';
import { tool } from 'ai';
import { agent, createToolkit } from 'loopchart';
import { fromLanguageModel, fromTools } from 'loopchart/ai-sdk';
import { reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const { fetch, options, assertDone } = scriptedModel([
  reply.call('refund', { cents: 24_000 }),
  reply.text('Refunded.'),
]);
const anthropic = createAnthropic({ baseURL: options.baseUrl, apiKey: options.apiKey, fetch });

// #region tools
const refund = tool({
  description: 'Refunds the order.',
  inputSchema: z.object({ cents: z.number() }),
  needsApproval: ({ cents }) => cents > 5000,
  execute: ({ cents }) => ({ refunded: cents }),
});
const toolkit = await createToolkit({ extraTools: fromTools({ refund }) });
// #endregion

// #region model
const provider = fromLanguageModel(anthropic('claude-sonnet-4-5'), { maxOutputTokens: 4096 });
const loop = agent('support').loop({ provider }, toolkit);
// #endregion

const paused = await loop.run('Refund my order.');
assert(paused.status === 'pending');
const answers = paused.requests.map(({ id }) => ({ id, ok: true }));
console.log((await loop.resume(paused.checkpoint, { answers })).text);
assertDone();
