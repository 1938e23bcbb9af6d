import type { Message } from '../../src/transcript/message.js';

const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function amount(count: number): string {
  return count < 10_000 ? count.toLocaleString('en') : SHORT.format(count);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/** Any value as text. A recording is data from outside, so nothing in it is trusted to be a string. */
export function textOf(value: unknown, indent?: number): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, indent) ?? '');
}

/** A message's content as text. An attachment is named by its kind. */
export function contentOf(content: Message['content'] | undefined): string {
  if (!Array.isArray(content)) return textOf(content ?? '');
  return content.map((part) => (part?.type === 'text' ? textOf(part.text) : `[${textOf(part?.type)}]`)).join('\n');
}
