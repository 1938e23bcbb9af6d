import type { Endpoint } from '../endpoint.js';
import { exchangeWithinOrigin } from './redirects.js';
import type { Send, Sender } from './sender.js';

/** Posts with plain `fetch`. */
export function fetchSender(endpoint: Endpoint, url: string, headers: Record<string, string>): Sender {
  // A caller's fetch may write to the headers that it is given.
  const post: Send = (body, signal) =>
    exchangeWithinOrigin(endpoint, url, { method: 'POST', headers: { ...headers }, body, signal });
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
