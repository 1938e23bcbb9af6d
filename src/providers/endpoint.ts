import { attempt } from '../internal/attempt.js';
import type { Fields } from '../internal/json.js';
import { secretsAmong } from '../internal/secrets.js';
import { clientSettings, type OpenAIClient } from './send/client.js';

/** Where requests go, and what they carry. */
export interface EndpointOptions {
  /** In Node it defaults to `OPENAI_BASE_URL` (or the style's `ANTHROPIC_BASE_URL`), and then to the vendor. */
  baseUrl?: string;
  /** In Node it defaults to `OPENAI_API_KEY` (or `ANTHROPIC_API_KEY`), unless `baseUrl` names another server. */
  apiKey?: string;
  /** Further headers for each model call. */
  headers?: Record<string, string>;
  /** The `fetch` that sends the model calls. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Further fields of each request's body, such as `temperature`. */
  requestParams?: Fields;
  /** How long a reply may go without progress before it is retried; 300000 by default. Keep-alives are no progress. */
  idleTimeoutMs?: number;
  /** What sends OpenAI's two styles: the `openai` SDK, which is the default and loads at the first request, or plain `fetch`. */
  transport?: 'sdk' | 'fetch';
  /** A configured `OpenAI` or `AzureOpenAI` instance to send with, in place of `baseUrl`, `apiKey` and `fetch`. */
  client?: OpenAIClient;
}

export interface Endpoint extends EndpointOptions {
  baseUrl: string;
  idleTimeoutMs: number;
  /** The same for each spelling of `baseUrl`. It has no query, which may hold a credential. */
  server: string;
  /** Whether this is the server that the environment's credentials were issued for. */
  isEnvironments: boolean;
  secrets: string[];
  /** The key of the last request. A client may get a new one for each, so it cannot be among `secrets`. */
  latestKey?: string;
}

/** A style's own server, and the variables that point elsewhere. */
export interface Vendor {
  baseUrl: string;
  urlVariable: string;
  keyVariable: string;
  /** The end of a base URL that may be left out. */
  optionalPath?: RegExp;
  /** The headers that the environment adds for its own server. */
  environmentHeaders?(): Record<string, string | undefined>;
}

export function resolveEndpoint(options: EndpointOptions, vendor: Vendor): Endpoint {
  const { client, headers, requestParams, transport, idleTimeoutMs = 300_000 } = options;
  const sourceOf = (option: 'baseUrl' | 'apiKey', variable: string): string =>
    options[option] === undefined ? variable : `options.${option}`;
  const environmentsUrl = readEnv(vendor.urlVariable) ?? vendor.baseUrl;
  const baseUrl = absolute(client?.baseURL ?? options.baseUrl ?? environmentsUrl);
  if (baseUrl === undefined) {
    const source = client ? 'options.client.baseURL' : sourceOf('baseUrl', vendor.urlVariable);
    throw new TypeError(`${source} must be an http or https URL with no password, such as http://127.0.0.1:8080/v1.`);
  }
  const serverOf = (url = ''): string => url.replace(/\?.*/, '').replace(vendor.optionalPath ?? '', '');
  const server = serverOf(baseUrl);
  const isEnvironments = server === serverOf(absolute(environmentsUrl));
  const environmentsKey = readEnv(vendor.keyVariable);
  const apiKey =
    (client ? client.apiKey : (options.apiKey ?? (isEnvironments ? environmentsKey : undefined)))?.trim() || undefined;
  if (apiKey !== undefined && !/^[\x20-\x7e]+$/.test(apiKey)) {
    const source = client ? 'options.client.apiKey' : sourceOf('apiKey', vendor.keyVariable);
    throw new TypeError(`${source} holds a line break or a character outside ASCII; copy the key again.`);
  }
  const own = client && clientSettings(client);
  const fetch = own ? own.fetch : options.fetch;
  const named = [headers, own?.headers, vendor.environmentHeaders?.()].flatMap((set) => credentialsIn(set));
  const secrets = secretsAmong([apiKey, environmentsKey, ...named, ...credentialsInQuery(baseUrl)]);
  return {
    baseUrl,
    server,
    apiKey,
    headers,
    fetch,
    requestParams,
    idleTimeoutMs,
    transport,
    client,
    isEnvironments,
    secrets,
  };
}

export function readEnv(name: string): string | undefined {
  return globalThis.process?.env?.[name]?.trim() || undefined;
}

/** In a page, a path such as `/api/model` names a proxy on the page's own server. */
function absolute(text: string): string | undefined {
  const url = attempt(() => new URL(text, text.startsWith('/') ? globalThis.location?.href : undefined));
  const isUsable = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  return isUsable ? url.origin + url.pathname.replace(/\/+$/, '') + url.search : undefined;
}

/** The name of a header whose value is a credential. */
export const CREDENTIAL_HEADER = /auth|key|token|secret|cookie|password/i;

export function credentialsIn(headers: Record<string, string | undefined> = {}): string[] {
  return Object.entries(headers)
    .filter(([name]) => CREDENTIAL_HEADER.test(name))
    .map(([, value = '']) => value.replace(/^(Bearer|Basic)\s+/i, ''));
}

/** A server may quote a value as it read it, or as it stood in the URL. */
function credentialsInQuery(url: string): string[] {
  const query = Object.fromEntries(new URL(url).searchParams);
  return credentialsIn(query).flatMap((value) => [value, encodeURIComponent(value)]);
}
