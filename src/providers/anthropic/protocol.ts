import type { Protocol } from '../protocol.js';
import { fetchSender, mergeHeaders } from '../send/post.js';
import { accepts } from './attachments.js';

const HEADERS = {
  'anthropic-version': '2023-06-01',
  // Without it Anthropic refuses any request that has an Origin, even through a proxy that holds the key.
  'anthropic-dangerous-direct-browser-access': 'true',
};

/** Messages, on Anthropic or any compatible server. Only the SDK's types are used, so users need not install it. */
export const anthropicProtocol: Protocol = {
  vendor: {
    baseUrl: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
    optionalPath: /\/v1$/,
  },
  senderTo(endpoint) {
    const url = new URL(endpoint.baseUrl);
    url.pathname = url.pathname.replace(/(\/v1(\/messages)?)?\/?$/, '/v1/messages');
    const headers = mergeHeaders(HEADERS, { 'x-api-key': endpoint.apiKey }, endpoint.headers ?? {});
    return fetchSender(endpoint, url.href, headers);
  },
  codec: () => import('./codec.js'),
  accepts,
  readsToolParts: true,
};
