import { toFault } from '../../internal/fault.js';
import { isRecord } from '../../internal/json.js';

/** Where servers put the window's size, and the tokens that they hold back for the reply. */
const LIMIT = [
  /(?:>|must be <=?|less than) (\d{3,})/,
  /(\d{3,}) (?:tokens )?maximum/,
  /\[1, ?(\d{3,})\]/,
  /(?:maximum [a-z' ]{0,40}|context (?:size|length|window)(?: is| of)?(?: only)?|limit(?: of| is)?)[:( ]+(\d{3,})/i,
];
const RESERVED = /(\d+) (?:in the (?:completion|output)|output tokens|`max_new_tokens`)|\+ (\d+) >/;
const SENT = /(\d{3,}) (?:input |prompt )?tokens|token count \(?(\d{3,})/g;

export function isOverflow(error: unknown): boolean {
  return isRecord(error) && error.hook === undefined && toFault(error).code === 'context_overflow';
}

/** What an overflow error's text says, in tokens: how many a prompt may have, and how many this one had. */
export function readOverflow(message: string): { limit?: number; sent?: number } {
  const text = message.replace(/(?<=\d),(?=\d{3}\b)/g, '');
  const window = Number(LIMIT.map((pattern) => pattern.exec(text)?.[1]).find(Boolean));
  if (!window) return {};
  const [, completion, added] = RESERVED.exec(text) ?? [];
  const reserved = Number(completion ?? added ?? 0);
  if (reserved > 0) return reserved < window ? { limit: window - reserved } : { limit: window };
  const sent = [...text.matchAll(SENT)].map(([, before, after]) => Number(before ?? after)).find((n) => n > window);
  return sent ? { limit: window, sent } : { limit: window };
}
