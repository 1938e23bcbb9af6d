import type { Endpoint, Vendor } from '../endpoint.js';
import { clientSender } from './client-sender.js';
import { fetchSender, mergeHeaders } from './post.js';
import { environmentHeaders, sdkSender } from './sdk.js';
import type { Sender } from './sender.js';

export const OPENAI: Vendor = {
  baseUrl: 'https://api.openai.com/v1',
  urlVariable: 'OPENAI_BASE_URL',
  keyVariable: 'OPENAI_API_KEY',
  environmentHeaders,
};

/** The way to one path of OpenAI's API that the options choose. */
export function openaiSender(endpoint: Endpoint, path: string): Sender {
  const { client, transport, baseUrl, apiKey, isEnvironments } = endpoint;
  if (client) return clientSender(endpoint, client, path);
  const headers = mergeHeaders(
    isEnvironments ? environmentHeaders() : {},
    { authorization: apiKey && `Bearer ${apiKey}` },
    endpoint.headers ?? {},
  );
  const url = baseUrl.replace(/\?|$/, (mark) => path + mark);
  return (transport === 'fetch' ? fetchSender : sdkSender)(endpoint, url, headers);
}
