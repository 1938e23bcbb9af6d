import { type Fault, toFault } from './fault.js';
import { isPlainObject } from './json.js';

/** Stands where a credential was. It is distinct enough for a call that holds it to be refused. */
export const REDACTED = '[redacted:credential]';

/** Shorter values would match ordinary words and numbers. */
const MIN_SECRET_CHARS = 8;
/** A shorter start of a key is little more than its maker's prefix, such as "sk-ant-api03-". */
const MIN_FRAGMENT_CHARS = 16;

export function secretsAmong(candidates: readonly (string | undefined)[]): string[] {
  return candidates
    .map((value) => value?.trim() ?? '')
    .filter((value) => value.length >= MIN_SECRET_CHARS)
    .sort((a, b) => b.length - a.length);
}

/** Replaces each secret in the agent's work. A placeholder key such as "lm-studio" is left, since it is a word too. */
export function scrub<T>(value: T, secrets: readonly string[]): T {
  return holdsAny(value, secrets) ? scrubFault(value, secrets.filter(looksRandom)) : value;
}

/** Replaces each secret, placeholders too: an error loses nothing by it. */
export function scrubFault<T>(value: T, secrets: readonly string[]): T {
  if (secrets.length === 0) return value;
  if (typeof value === 'string') return secrets.reduce(withoutSecret, value as string) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => scrubFault(item, secrets)) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(scrubFault(Object.entries(value), secrets)) as T;
}

/** What was thrown, as plain data that holds no secret. */
export function safeFault(error: unknown, secrets: readonly string[]): Fault {
  return scrubFault(toFault(error), secrets);
}

/** A message that quotes a bad value may have cut it inside the secret, which `excerpt` marks with an ellipsis. */
function withoutSecret(text: string, secret: string): string {
  const pieces = text.replaceAll(secret, REDACTED).split('…');
  const mended = (piece: string, index: number): string => {
    const at = index < pieces.length - 1 ? unfinishedFrom(piece, secret) : piece.length;
    return piece.length - at >= MIN_FRAGMENT_CHARS ? piece.slice(0, at) + REDACTED : piece;
  };
  return pieces.map(mended).join('…');
}

/** Scrubs a text that arrives in pieces. Whatever cuts a stream reads it through one, or a cut could halve a secret. */
export class StreamScrubber {
  readonly #secrets: readonly string[];
  #held = '';

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.filter(looksRandom);
  }

  /** The text that is safe so far. An end that may be the start of a secret is held back for the next piece. */
  push(piece: string): string {
    const text = this.#held + piece;
    let cut = Math.min(text.length, ...this.#secrets.map((secret) => unfinishedFrom(text, secret)));
    // A whole secret may itself end as one begins.
    for (const secret of this.#secrets) {
      const at = text.indexOf(secret, cut - secret.length + 1);
      if (at !== -1 && at < cut) cut = at;
    }
    this.#held = text.slice(cut);
    return scrub(text.slice(0, cut), this.#secrets);
  }

  /** What was held back. A stream may break off inside a secret, as when a command is killed. */
  end(): string {
    const rest = scrub(this.#held, this.#secrets);
    const isBrokenOff = rest.length >= MIN_FRAGMENT_CHARS && this.#secrets.some((secret) => secret.startsWith(rest));
    return isBrokenOff ? REDACTED : rest;
  }
}

/** Where the text's end starts to spell the secret, without finishing it. */
function unfinishedFrom(text: string, secret: string): number {
  let at = Math.max(0, text.length - secret.length + 1);
  while (!secret.startsWith(text.slice(at))) at++;
  return at;
}

function looksRandom(secret: string): boolean {
  return secret.length >= 16 || /\d|^sk-|secret/i.test(secret);
}

/** Looking is far cheaper than copying, and almost nothing holds a secret. */
function holdsAny(value: unknown, secrets: readonly string[]): boolean {
  if (typeof value === 'string') return secrets.some((secret) => value.includes(secret));
  if (Array.isArray(value)) return value.some((item) => holdsAny(item, secrets));
  if (secrets.length === 0 || !isPlainObject(value)) return false;
  return Object.keys(value).some((key) => holdsAny(key, secrets) || holdsAny(value[key], secrets));
}
