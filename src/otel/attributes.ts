// The conventions are still in development, and their package's constants are deprecated, so the names are spelt out.
import type { Attributes } from '@opentelemetry/api';
import type { Usage } from '../transcript/reply.js';

/** The name of one of our providers is its style and its server. */
export function providerAttributes(name: string): Attributes {
  const [, style, server] = /^(openai|responses|anthropic) (https?:\/\/\S+)$/.exec(name) ?? [];
  return {
    'gen_ai.provider.name': style === 'responses' ? 'openai' : (style ?? name),
    'server.address': server && new URL(server).hostname,
  };
}

/** Input tokens include the cached ones, as ours do. */
export function usageAttributes(usage: Usage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.promptTokens,
    'gen_ai.usage.output_tokens': usage.completionTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
    'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
  };
}

/** Our own facts, as `loopchart.snake_case`. A value that is no string, number or boolean is left out. */
export function attributesOf(facts: Record<string, unknown>): Attributes {
  const plain = Object.entries(facts).filter(([, value]) => ['string', 'number', 'boolean'].includes(typeof value));
  const nameOf = (key: string): string => `loopchart.${key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}`;
  return Object.fromEntries(plain.map(([key, value]) => [nameOf(key), value as string]));
}
