import type { AzureOpenAI, OpenAI } from 'openai';
import type { Check } from '../../internal/check.js';
import { isPlainObject, isRecord } from '../../internal/json.js';
import type { Endpoint, EndpointOptions } from '../endpoint.js';
import { mergeHeaders } from './post.js';
import { postWith, SDK_OPTIONS } from './sdk.js';
import type { Send, Sender } from './sender.js';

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

/** Posts with a copy of the caller's client, which is left as it was. */
export function clientSender(endpoint: Endpoint, client: OpenAIClient, path: string): Sender {
  const { apiVersion, deploymentName } = client as Partial<AzureOpenAI>;
  const headers = mergeHeaders(endpoint.headers ?? {});
  let copy: OpenAI | undefined;
  let key = client.apiKey;
  const send: Send = async (text, signal) => {
    // `withOptions` forgets what is Azure's own.
    const azure = apiVersion && { apiVersion, deployment: deploymentName };
    if (!copy || key !== client.apiKey) {
      copy = (client as OpenAI).withOptions({ ...SDK_OPTIONS, ...azure });
      copy.apiKey = key = client.apiKey;
    }
    const sending = copy;
    // Azure's client reads the model from the body, to name the deployment in the path.
    const request = azure
      ? { body: JSON.parse(text) as unknown, headers: endpoint.headers ?? {} }
      : { body: text, headers };
    try {
      return await postWith(sending, path, request, { endpoint, signal });
    } finally {
      endpoint.latestKey = sending.apiKey ?? undefined;
    }
  };
  return () => send;
}
