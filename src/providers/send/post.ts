import type { Endpoint } from '../endpoint.js';
import { ModelError } from '../model-error.js';
import { exchange, type Sender } from './sender.js';

const MAX_REDIRECTS = 5;

/** Posts with plain `fetch`. It would carry a header such as `x-api-key` to any origin, so redirects are followed here. */
export function fetchSender(endpoint: Endpoint, firstUrl: string, headers: Record<string, string>): Sender {
  const post = async (body: string, signal: AbortSignal): Promise<Response> => {
    for (let url = firstUrl, hops = 0; ; hops++) {
      // A caller's fetch may write to the headers that it is given.
      const init: RequestInit = { method: 'POST', headers: { ...headers }, body, signal, redirect: 'manual' };
      const response = await exchange(endpoint, url, init);
      const { status, type } = response;
      const location = status >= 300 && status < 400 ? response.headers.get('location') : null;
      // A browser hides where a redirect leads.
      if (type === 'opaqueredirect') throw refusedRedirect('an address that the browser hides');
      if (location === null) return response;
      response.body?.cancel().catch(() => {});
      if (!URL.canParse(location, url)) throw refusedRedirect('an address that is no URL', status);
      const next = new URL(location, url);
      const keepsBody = status === 307 || status === 308;
      if (next.origin !== new URL(url).origin || !keepsBody || hops === MAX_REDIRECTS) {
        throw refusedRedirect(next.origin + next.pathname, status);
      }
      url = next.href;
    }
  };
  return () => post;
}

/** Merges sets of headers. A later one wins, however either spells the name. */
export function mergeHeaders(...sets: Record<string, string | undefined>[]): Record<string, string> {
  const merged: Record<string, string> = { 'content-type': 'application/json' };
  for (const [name, value] of sets.flatMap((set) => Object.entries(set))) {
    if (value !== undefined) merged[name.toLowerCase()] = value;
  }
  return merged;
}

function refusedRedirect(target: string, status?: number): ModelError {
  const message = `the server redirects to ${target}, which was not followed; set baseUrl to the final address`;
  return new ModelError(message, { status, code: 'redirect', retryable: false });
}
