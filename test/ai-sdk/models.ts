import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { createAnthropic as createAnthropic6 } from 'anthropic-6';
import { fromLanguageModel } from 'loopchart/ai-sdk';
import { createOpenAICompatible as createOpenAICompatible6 } from 'openai-compatible-6';
import { setUp } from '../support/loop.js';

// The package looks for Gemini's signatures under its own name, and sends back those under "google".
const compatible = (create) => (server) => create({ name: 'google', includeUsage: true, ...server });

/** Real provider packages, and the style whose protocol each speaks. */
export const PACKAGES = [
  { sdk: '@ai-sdk/openai-compatible for AI SDK 7', style: 'openai', create: compatible(createOpenAICompatible) },
  { sdk: '@ai-sdk/openai-compatible for AI SDK 6', style: 'openai', create: compatible(createOpenAICompatible6) },
  { sdk: '@ai-sdk/anthropic for AI SDK 7', style: 'anthropic', create: createAnthropic },
  { sdk: '@ai-sdk/anthropic for AI SDK 6', style: 'anthropic', create: createAnthropic6 },
];

/** {@link setUp}, with a provider package between the loop and the scripted server. */
export async function setUpThrough(create, script, { options = {}, settings = {}, ...config } = {}) {
  const { apiKey = 'scripted-api-key', idleTimeoutMs, ...rest } = options;
  const fetch = (...args) => parts.model.fetch(...args);
  const models = create({ baseURL: 'http://scripted.invalid/v1', apiKey, fetch });
  const provider = fromLanguageModel(models, { maxOutputTokens: 1000, idleTimeoutMs, ...settings });
  const parts = await setUp(script, {
    ...config,
    options: { ...rest, apiKey, provider, style: undefined, baseUrl: undefined, fetch: undefined },
  });
  return parts;
}
