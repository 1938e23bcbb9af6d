import { isPlainObject } from './json.js';

/** Stands where a credential was. It is distinct enough for a call that holds it to be refused. */
export const REDACTED = '[redacted:credential]';

/** Shorter values would match ordinary words and numbers. */
const MIN_SECRET_CHARS = 8;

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
  if (typeof value === 'string')
    return secrets.reduce((text, secret) => text.replaceAll(secret, REDACTED), value as string) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => scrubFault(item, secrets)) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(scrubFault(Object.entries(value), secrets)) as T;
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
