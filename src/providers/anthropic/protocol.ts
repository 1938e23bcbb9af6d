import type { Endpoint, Vendor } from '../endpoint.js';
import type { LazyCodec, Protocol } from '../protocol.js';
import { fetchSender, mergeHeaders } from '../send/post.js';
import { accepts } from './attachments.js';

export const ANTHROPIC: Vendor = {
  baseUrl: 'https://api.anthropic.com',
  urlVariable: 'ANTHROPIC_BASE_URL',
  keyVariable: 'ANTHROPIC_API_KEY',
  optionalPath: /\/v1$/,
};

const HEADERS = {
  'anthropic-version': '2023-06-01',
  // Without it Anthropic refuses any request that has an Origin, even through a proxy that holds the key.
  'anthropic-dangerous-direct-browser-access': 'true',
};

export const MESSAGES_CODEC: LazyCodec = { load: () => import('./codec.js') };

/** Messages, on Anthropic or any compatible server. Only the SDK's types are used, so users need not install it. */
export function anthropicProtocol(endpoint: Endpoint): Protocol {
  const url = new URL(endpoint.baseUrl);
  url.pathname = url.pathname.replace(/(\/v1(\/messages)?)?\/?$/, '/v1/messages');
  const headers = mergeHeaders(HEADERS, { 'x-api-key': endpoint.apiKey }, endpoint.headers ?? {});
  return {
    sender: fetchSender(endpoint, url.href, headers),
    codec: MESSAGES_CODEC,
    accepts,
    readsToolParts: true,
  };
}
