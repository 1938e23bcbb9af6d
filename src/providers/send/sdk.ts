import type { OpenAI } from 'openai';
import { abortable } from '../../internal/abortable.js';
import { MAX_TIMER_MS } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { CREDENTIAL_HEADER, type Endpoint, readEnv } from '../endpoint.js';
import { ModelError } from '../model-error.js';
import { exchangeWithinOrigin } from './redirects.js';
import { exchange, type Send, type Sender } from './sender.js';

/** What travels beside a request, through the SDK, to `sdkFetch`. */
interface Via {
  endpoint: Endpoint;
  signal: AbortSignal;
}

/** Carries a failure past the SDK, which would read a body without a bound, and keep little of it or of an error. */
class Failure extends Error {
  constructor(readonly outcome: unknown) {
    super('The request failed.');
  }
}

/** The options of every client that we send with. The chart owns retries and deadlines. */
export const SDK_OPTIONS: { maxRetries: number; timeout: number; fetch: typeof fetch } = {
  maxRetries: 0,
  timeout: MAX_TIMER_MS,
  fetch: sdkFetch,
};

async function sdkFetch(url: unknown, { via, ...init }: RequestInit & { via?: Via } = {}): Promise<Response> {
  // A client may make requests of its own, to get a token.
  if (!via) return fetch(url as string, init);
  const { endpoint, signal } = via;
  init.signal = signal;
  let response: Response;
  try {
    const sent = (wouldLeak(init) ? exchangeWithinOrigin : exchange)(endpoint, url as string, init);
    // The SDK keeps a timer until this settles, and a custom fetch may ignore its signal.
    response = await (endpoint.fetch ? abortable(sent, signal) : sent);
  } catch (error) {
    throw new Failure(error);
  }
  if (!response.ok) throw new Failure(response);
  return response;
}

/** At a redirect to another origin `fetch` drops `Authorization`, but not a header such as Azure's `api-key`. */
function wouldLeak({ headers }: RequestInit): boolean {
  return [...new Headers(headers).keys()].some((name) => name !== 'authorization' && CREDENTIAL_HEADER.test(name));
}

/** Posts with a client that was made with `SDK_OPTIONS`. */
export async function postWith(
  client: OpenAI,
  path: string,
  { body, headers }: { body: unknown; headers: Record<string, string | null> },
  via: Via,
): Promise<Response> {
  try {
    return await client.post(path, { body, headers, fetchOptions: { via } as object }).asResponse();
  } catch (error) {
    if (!(error instanceof Error && error.cause instanceof Failure)) throw error;
    const { outcome } = error.cause;
    if (outcome instanceof Error || via.signal.aborted) throw outcome;
    return outcome as Response;
  }
}

/** A client is slow to make, so all loops share one. It knows no server and no credential: each request brings its own. */
let shared: OpenAI | undefined;

/** Posts with the `openai` SDK, which is loaded at the first request. */
export function sdkSender(endpoint: Endpoint, url: string, given: Record<string, string>): Sender {
  // The SDK insists on a key, but sends none when the header is null.
  const headers = { authorization: null, ...given };
  const sendWith =
    (client: OpenAI): Send =>
    (body, signal) =>
      postWith(client, url, { body, headers }, { endpoint, signal });
  return () => (shared ? sendWith(shared) : loadClient().then(sendWith));
}

async function loadClient(): Promise<OpenAI> {
  const sdk = await import('openai').catch((error: unknown) => {
    const advice = "install it, or set transport to 'fetch'";
    throw new ModelError(`the openai package did not load; ${advice}. ${messageOf(error)}`, { code: 'sdk_missing' });
  });
  return adoptSdk(sdk.OpenAI);
}

/** Takes an SDK that is already loaded, so that no request waits for an import, which a simulated clock cannot hurry. */
export function adoptSdk(Client: typeof OpenAI): OpenAI {
  // The SDK would send these to any server, and they are often credentials.
  const unset = Object.keys(environmentHeaders()).map((name) => [name, null] as const);
  return (shared ??= new Client({
    ...SDK_OPTIONS,
    apiKey: 'none',
    defaultHeaders: Object.fromEntries(unset),
    // The machine is made to run in pages too, behind a proxy that holds the key.
    dangerouslyAllowBrowser: true,
  }));
}

/** The headers that the SDK's own variables ask for. */
export function environmentHeaders(): Record<string, string | undefined> {
  const lines = readEnv('OPENAI_CUSTOM_HEADERS')?.matchAll(/^([^:\n]+):(.*)$/gm) ?? [];
  return {
    'openai-organization': readEnv('OPENAI_ORG_ID'),
    'openai-project': readEnv('OPENAI_PROJECT_ID'),
    ...Object.fromEntries([...lines].map(([, name = '', value = '']) => [name.trim(), value.trim()])),
  };
}
