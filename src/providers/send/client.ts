import type { Check } from '../../internal/check.js';
import { isPlainObject, isRecord } from '../../internal/json.js';
import type { EndpointOptions } from '../endpoint.js';

/** An `OpenAI` or `AzureOpenAI` instance, from any copy of the `openai` package. */
export interface OpenAIClient {
  baseURL: string;
  apiKey: string | null;
  withOptions(options: never): unknown;
}

// It never prints the value, which holds a key.
export const aClient: Check = (value, path) => {
  if (isRecord(value) && typeof value.baseURL === 'string' && typeof value.withOptions === 'function' && value.chat)
    return;
  throw new TypeError(`${path} must be an instance of OpenAI or AzureOpenAI, from version 6 or later of openai.`);
};

/** What the rest of the transport must know of a client. The SDK has no public way to read its headers or its fetch. */
export function clientSettings(client: OpenAIClient): Pick<EndpointOptions, 'fetch' | 'headers'> {
  const { fetch, _options } = client as { fetch?: EndpointOptions['fetch']; _options?: { defaultHeaders?: unknown } };
  const given = _options?.defaultHeaders;
  // The SDK wraps them when the environment adds headers.
  const own = isPlainObject(given) && given.values instanceof Headers ? given.values : given;
  const entries = own instanceof Headers || Array.isArray(own) ? [...own] : Object.entries(own ?? {});
  return {
    fetch: fetch === globalThis.fetch ? undefined : fetch,
    headers: Object.fromEntries(entries.filter(([, value]) => typeof value === 'string')),
  };
}
