import type { Endpoint } from '../endpoint.js';
import { ModelError } from '../model-error.js';
import { exchange } from './sender.js';

const MAX_REDIRECTS = 5;

/** `fetch` would carry a header such as `x-api-key` along a redirect to any origin, so redirects are followed here. */
export async function exchangeWithinOrigin(endpoint: Endpoint, firstUrl: string, init: RequestInit): Promise<Response> {
  for (let url = firstUrl, hops = 0; ; hops++) {
    const response = await exchange(endpoint, url, { redirect: 'manual', ...init });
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
}

function refusedRedirect(target: string, status?: number): ModelError {
  const message = `the server redirects to ${target}, which was not followed; set baseUrl to the final address`;
  return new ModelError(message, { status, code: 'redirect', retryable: false });
}
