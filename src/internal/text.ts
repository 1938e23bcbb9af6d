/** The start of a text, for quoting in a message. */
export function excerpt(text: string, maxChars = 200): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

/** Names a value in a message, without printing an object's contents. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(excerpt(value, 60));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return 'a list';
  return isThenable(value) ? 'a promise' : 'an object';
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

/** Control characters, and whatever else shows as nothing or passes for a space. */
const UNSEEN = /(?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const NAMED: Record<string, string> = { '\r': '\\r', '\t': '\\t' };

/** For judging: text with nothing left out, and nothing hidden. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (char) => NAMED[char] ?? `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
