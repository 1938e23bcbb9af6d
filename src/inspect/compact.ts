import { aFunction, anIntegerFrom, type Check } from '../internal/check.js';
import { toFault } from '../internal/fault.js';
import { type Fields, isPlainObject, isRecord, tryParse } from '../internal/json.js';
import { Opaque } from '../internal/opaque.js';
import { scrub } from '../internal/secrets.js';
import { CHECKPOINT_FORMAT } from '../stores/checkpoint.js';

/** Changes a text before it leaves the process. `key` is the name of the field that holds it. */
export type Redact = (text: string, key: string) => string;

export interface CompactOptions {
  /** Sees every text in context, events, actor input and output. With it, deltas are left out, as they split words. */
  redact?: Redact;
  /** A longer text is cut, with a note. */
  maxTextChars: number;
}

/** Lists that grow with the run. Their entries travel once each, as events of their own. */
const COUNTED = new Set(['log', 'messages', 'history', 'toolCalls', 'failedCallIds', 'tools']);
/** Below these, a field named `messages` is not the loop's. */
const USERS_OWN = new Set(['args', 'metadata', 'data', 'standings', 'changes']);
/** In a loop these hold the chart's own words, and a viewer can make nothing of a run without them. */
const LOOP_WORDS = new Set(['role', 'stage', 'status', 'cause']);
const LOOP_IDS = new Set(['id', 'tool_call_id']);
const MAX_ITEMS = 100;
const MAX_DEPTH = 16;
/** How many texts of full length one payload may hold. */
const TEXTS_PER_PAYLOAD = 4;
/** How many values one payload may hold, and as many of users' own. Limits on each level alone would multiply. */
export const VALUES_PER_PAYLOAD = 5000;
/** No text is cut shorter than this, so that names and ids stay whole. */
export const MIN_TEXT_CHARS = 200;

export const COMPACT_FIELDS: Record<string, Check> = { redact: aFunction, maxTextChars: anIntegerFrom(MIN_TEXT_CHARS) };

interface Particulars {
  /** It is given for a loop's values, and names the ids that `redact` would change. */
  alias?: (id: string) => string;
  /** How many entries of a list or an object are kept. */
  maxItems?: number;
  /** A loop's credentials. Its input, and the events that it gets, come before it has redacted them. */
  secrets?: readonly string[];
}

/** A redacted JSON copy of any value, whose size does not depend on the length of the run. */
export function compact(
  value: unknown,
  { redact, maxTextChars }: CompactOptions,
  { alias, maxItems = MAX_ITEMS, secrets = [] }: Particulars = {},
): unknown {
  let charsLeft = maxTextChars * TEXTS_PER_PAYLOAD;
  // Counted apart, so that one call's bulky arguments cannot crowd out the next call.
  const valuesLeft = { data: VALUES_PER_PAYLOAD, other: VALUES_PER_PAYLOAD };
  const path = new Set<object>();

  const cleaned = (whole: string, key: string, isData: boolean): string => {
    // `type` names an event, and is no data.
    if (!redact || (!isData && (key === 'type' || (alias && LOOP_WORDS.has(key))))) return whole;
    const clean = redacted(redact, whole, key);
    return alias && !isData && LOOP_IDS.has(key) && clean !== whole ? alias(whole) : clean;
  };

  const text = (whole: string, key: string, isData = true): string => {
    // Redacted before it is cut, or the cut could leave half of a secret.
    const clean = cleaned(scrub(whole, secrets), key, isData);
    const room = Math.max(MIN_TEXT_CHARS, Math.min(maxTextChars, charsLeft));
    charsLeft -= Math.min(room, clean.length);
    return clean.length <= room
      ? clean
      : `${clean.slice(0, room).toWellFormed()}… [${clean.length - room} more characters]`;
  };

  const visit = (item: unknown, key: string, isData: boolean): unknown => {
    const isPastLimit = --valuesLeft[isData ? 'data' : 'other'] < 0;
    if (typeof item === 'string') {
      // Parsed, so that `redact` sees each argument under its own name.
      const args = key === 'arguments' && (redact || !isData) ? tryParse(item) : undefined;
      return isRecord(args) ? visit(args, key, true) : text(item, key, isData);
    }
    if (typeof item === 'bigint' || item instanceof Date || item instanceof URL) return text(item.toString(), key);
    if (typeof item !== 'object' || item === null)
      return typeof item === 'function' || typeof item === 'symbol' ? undefined : item;
    if (item instanceof Opaque) return undefined;
    if (item instanceof Error) return visit(toFault(item), key, isData);
    if (path.has(item) || path.size >= MAX_DEPTH || isPastLimit) return '[…]';
    if (Array.isArray(item) && !isData && COUNTED.has(key)) return item.length;
    if (!Array.isArray(item) && !isPlainObject(item)) return `[${item.constructor?.name ?? 'object'}]`;
    if (key === 'checkpoint' && (item as Fields).format === CHECKPOINT_FORMAT) return '[checkpoint]';

    path.add(item);
    const copy = Array.isArray(item) ? list(item, key, isData) : fields(item, isData);
    path.delete(item);
    return copy;
  };

  const list = (items: unknown[], key: string, isData: boolean): unknown[] => {
    const kept = items.slice(0, maxItems).map((item) => visit(item, key, isData) ?? null);
    return items.length > maxItems ? [...kept, `[${items.length - maxItems} more]`] : kept;
  };

  const fields = (object: Fields, isData: boolean): Fields => {
    const keys = Object.keys(object);
    const kept = keys
      .slice(0, maxItems)
      .map((key) => [key.slice(0, MIN_TEXT_CHARS), visit(object[key], key, isData || USERS_OWN.has(key))]);
    if (keys.length > maxItems) kept.push(['…', `[${keys.length - maxItems} more]`]);
    return Object.fromEntries(kept.filter(([, each]) => each !== undefined));
  };

  return visit(value, '', false);
}

function redacted(redact: Redact, text: string, key: string): string {
  try {
    const clean: unknown = redact(text, key);
    return typeof clean === 'string' ? clean : '[redacted]';
  } catch {
    return '[redacted]';
  }
}
