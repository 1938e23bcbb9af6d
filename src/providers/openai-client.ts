import OpenAI from 'openai';
import { abortable } from '../internal/abortable.js';
import { MAX_TIMER_MS } from '../internal/check.js';
import { type Endpoint, readEnv, type Vendor } from './endpoint.js';

export const OPENAI: Vendor = {
  baseUrl: 'https://api.openai.com/v1',
  urlVariable: 'OPENAI_BASE_URL',
  keyVariable: 'OPENAI_API_KEY',
};

/** Carries a failed response past the SDK, which would read its body without a bound and keep only `error` of it. */
class FailedResponse extends Error {
  constructor(readonly response: Response) {
    super('The response is not OK.');
  }
}

/** Posts a JSON text with the SDK, and gives the raw response, whatever its status. */
export type SendWithSdk = (body: string, signal: AbortSignal) => Promise<Response>;

const JSON_HEADERS = { 'content-type': 'application/json' };

export function sdkSender(endpoint: Endpoint, path: string): SendWithSdk {
  let client: OpenAI | undefined;
  return async (body, signal) => {
    try {
      client ??= createClient(endpoint);
      return await client.post(path, { body, headers: JSON_HEADERS, signal }).asResponse();
    } catch (error) {
      if (error instanceof Error && error.cause instanceof FailedResponse) return error.cause.response;
      throw error;
    }
  };
}

function createClient({ baseUrl, apiKey, headers, fetch, isEnvironments }: Endpoint): OpenAI {
  const url = new URL(baseUrl);
  return new OpenAI({
    baseURL: url.origin + url.pathname,
    ...(url.search && { defaultQuery: Object.fromEntries(url.searchParams) }),
    // The SDK insists on a key, but sends none when the header is null.
    apiKey: apiKey ?? 'none',
    defaultHeaders: {
      ...(!isEnvironments && withoutEnvironmentHeaders()),
      Authorization: apiKey === undefined ? null : `Bearer ${apiKey}`,
      ...headers,
    },
    ...(!isEnvironments && { organization: null, project: null }),
    // The chart owns retries and deadlines.
    maxRetries: 0,
    timeout: MAX_TIMER_MS,
    // The machine is made to run in pages too, behind a proxy that holds the key.
    dangerouslyAllowBrowser: true,
    async fetch(input, init = {}) {
      // The SDK keeps a timer until this settles, and a custom fetch may ignore its signal.
      const response = await (fetch
        ? abortable(fetch(input as string, init), init.signal)
        : globalThis.fetch(input, init));
      if (!response.ok) throw new FailedResponse(response);
      return response;
    },
  });
}

/** The SDK sends `OPENAI_CUSTOM_HEADERS` to any server, and they are often credentials. */
function withoutEnvironmentHeaders(): Record<string, null> {
  const names = readEnv('OPENAI_CUSTOM_HEADERS')?.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}
