import { messageOf } from '../internal/fault.js';
import { defined } from '../internal/json.js';
import { resolveEndpoint } from '../providers/endpoint.js';
import { STYLES } from '../providers/styles.js';
import { type Connection, connect } from './connect.js';
import type { Fallback, LoopOptions } from './options.js';

const KEY_HEADER = /^(authorization|(x-(goog-)?)?api-key)$/i;

export function connectFallbacks(options: LoopOptions): Connection[] {
  return (options.fallbacks ?? []).map((fallback, index) => {
    try {
      return connect({ limits: options.limits, ...inheritedBy(fallback, options), ...defined(fallback) });
    } catch (error) {
      throw new TypeError(`In options.fallbacks[${index}]: ${messageOf(error).replaceAll('options.', '')}`);
    }
  });
}

/** What a fallback takes from the loop's options. Only one on the same server gets a key, headers or a client. */
function inheritedBy(fallback: Fallback, options: LoopOptions): LoopOptions {
  const { provider, style, fetch, idleTimeoutMs, transport, client, baseUrl, apiKey, headers = {} } = options;
  if (fallback.provider) return {};
  if (provider) return Object.keys(defined(fallback)).length === 1 ? { provider } : {};
  if (fallback.client) return { idleTimeoutMs, style: style === 'anthropic' ? undefined : style };
  const anywhere = { style, fetch, idleTimeoutMs, transport };
  if (!isOnSameServer(fallback, options)) return anywhere;
  const isSameStyle = (fallback.style ?? style ?? 'openai') === (style ?? 'openai');
  // A header that holds the loop's key would win over the fallback's own.
  const kept = Object.entries(headers).filter(([name]) => fallback.apiKey === undefined || !KEY_HEADER.test(name));
  const requestParams = isSameStyle ? options.requestParams : undefined;
  return { ...anywhere, client, baseUrl, apiKey, headers: Object.fromEntries(kept), requestParams };
}

function isOnSameServer(fallback: Fallback, { style = 'openai', baseUrl, client }: LoopOptions): boolean {
  const { vendor } = STYLES[style];
  if (fallback.baseUrl === undefined) return STYLES[fallback.style ?? style].vendor === vendor;
  const serverAt = (url: string | undefined): string => resolveEndpoint({ baseUrl: url, apiKey: '' }, vendor).server;
  return !client && serverAt(fallback.baseUrl) === serverAt(baseUrl);
}
