import { anIntegerFrom, type Check, shape } from '../internal/check.js';
import { randomId } from '../internal/random-id.js';
import { ModelError } from './model-error.js';

/** Bounds on what a server or a tool may hand the loop. The defaults lie well above real use. */
export interface Limits {
  /** Bytes of one reply as it arrives, with a stream's framing; 256 MiB by default. */
  maxReplyBytes: number;
  /** Characters of one reply's text and reasoning; 8 Mi by default. */
  maxTextChars: number;
  /** Tool calls in one reply; 1024 by default. */
  maxCallsPerReply: number;
  /** Characters of one call's arguments; 16 Mi by default. */
  maxArgumentChars: number;
  /** Nesting of one call's arguments; 64 by default. */
  maxArgumentDepth: number;
  /** Characters of one tool result, past which it is cut, with a note; 1 Mi by default. */
  maxToolResultChars: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxReplyBytes: 256 * 2 ** 20,
  maxTextChars: 8 * 2 ** 20,
  maxCallsPerReply: 1024,
  maxArgumentChars: 16 * 2 ** 20,
  maxArgumentDepth: 64,
  maxToolResultChars: 2 ** 20,
};

export const someLimits: Check = shape(
  Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((name) => [name, anIntegerFrom(1)])),
);

const EXCESS = {
  maxReplyBytes: 'the reply is larger',
  maxTextChars: "the reply's text is longer",
  maxCallsPerReply: 'the reply has more tool calls',
  maxArgumentChars: "a call's arguments are longer",
  maxArgumentDepth: "a call's arguments nest deeper",
};

/** Refuses a reply that has gone past a limit. Readers call it as they go, so that an endless stream ends early. */
export function enforce(limits: Limits, name: keyof typeof EXCESS, amount: number): void {
  if (amount <= limits[name]) return;
  throw new ModelError(`${EXCESS[name]} than limits.${name} (${limits[name]}) allows`, { code: 'limit_exceeded' });
}

export function enforceArguments(limits: Limits, chars: number, depth: number): void {
  enforce(limits, 'maxArgumentChars', chars);
  enforce(limits, 'maxArgumentDepth', depth);
}

/** A call's arguments as text, whether a server sent them so, sent them already parsed, or sent none. */
export function argumentsText(limits: Limits, args: unknown): string {
  if (args == null) return '';
  if (typeof args === 'string') return args;
  try {
    return withInexactNumbers(args);
  } catch (error) {
    // Parsed JSON fails to encode only when its nesting overflows the stack.
    enforce(limits, 'maxArgumentDepth', Number.POSITIVE_INFINITY);
    throw error;
  }
}

/**
 * Parsing the server's body has already rounded a long integer, and made Infinity of a huge number. `JSON.stringify`
 * would pass them off as a measurement and as null, so they are written in a form that vetting refuses.
 */
function withInexactNumbers(args: unknown): string {
  let mark: string | undefined;
  const text = JSON.stringify(args, (_, value: unknown) => {
    if (typeof value !== 'number' || Math.abs(value) < 1e21) return value;
    const isFinite = Number.isFinite(value);
    // A measurement such as 6.02e23 has few digits, and rounding leaves many.
    if (isFinite && Number(value.toPrecision(12)) === value) return value;
    mark ??= randomId();
    return mark + (isFinite ? BigInt(value) : `${Math.sign(value)}e999`);
  });
  return mark ? text.replace(new RegExp(`"${mark}([^"]*)"`, 'g'), '$1') : text;
}
