import { agent, memoryStore } from 'loopchart';
import { expect, it } from 'vitest';
import { CHAT_OK } from './server.js';

const PLAIN = { promptTokens: 30, completionTokens: 8, totalTokens: 38 };
const DETAILS = { cachedTokens: 20, cacheWriteTokens: 4, reasoningTokens: 5 };
const input = { cached_tokens: 20, cache_write_tokens: 4 };
const output = { reasoning_tokens: 5 };
const BODIES = {
  openai: { ...CHAT_OK, usage: { prompt_tokens: 30, completion_tokens: 8 } },
  responses: {
    output: [{ role: 'assistant', content: [{ type: 'output_text', text: 'ok' }] }],
    usage: { input_tokens: 30, output_tokens: 8 },
  },
  anthropic: { content: 'ok', stop_reason: 'end_turn', usage: { input_tokens: 6, output_tokens: 8 } },
};

it.each([
  ['openai', { prompt_tokens_details: input, completion_tokens_details: output }, DETAILS],
  ['openai', { prompt_cache_hit_tokens: 20 }, { cachedTokens: 20 }],
  ['openai', { num_cached_tokens: 20 }, { cachedTokens: 20 }],
  ['openai', { prompt_tokens_details: { cached_tokens: 0 }, completion_tokens_details: null }, {}],
  ['responses', { input_tokens_details: input, output_tokens_details: output }, DETAILS],
  [
    'anthropic',
    { cache_read_input_tokens: 20, cache_creation_input_tokens: 4, output_tokens_details: { thinking_tokens: 5 } },
    DETAILS,
  ],
])('reads under %s the details %j', async (style, more, details) => {
  const fetch = async () => Response.json({ ...BODIES[style], usage: { ...BODIES[style].usage, ...more } });
  const { result } = await agent('a').loop({ style, model: 'm', baseUrl: 'http://scripted.invalid', fetch }).run('go');
  expect(result.usage).toStrictEqual({ ...PLAIN, ...details });
});

it("sums and stores the details of a provider of one's own", async () => {
  const usage = { ...PLAIN, cachedTokens: 20, cacheWriteTokens: 0, reasoningTokens: Number.NaN };
  const provider = { name: 'own', complete: () => ({ message: { role: 'assistant', content: 'ok' }, usage }) };
  const completion = { verify: () => ({ ok: false, reason: 'Again.' }), maxAttempts: 2 };
  const loop = agent('a', { completion }).loop({ provider, model: 'm', store: memoryStore() });
  const { result } = await loop.resume((await loop.run('go')).runId);
  expect(result.usage).toStrictEqual({ promptTokens: 60, completionTokens: 16, totalTokens: 76, cachedTokens: 40 });
});
