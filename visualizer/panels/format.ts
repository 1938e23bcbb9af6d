import type { Message } from '../../src/transcript/message.js';
import type { Usage } from '../../src/transcript/reply.js';

const COST = new Intl.NumberFormat('en', { maximumSignificantDigits: 4 });
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function amount(count: number): string {
  return count < 10_000 ? count.toLocaleString('en') : SHORT.format(count);
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const [large, small] = hours > 0 ? [`${hours} h`, `${minutes} min`] : [`${minutes} min`, `${seconds % 60} s`];
  return small.startsWith('0 ') ? large : `${large} ${small}`;
}

export function counted(count: number, noun: string): string {
  return `${amount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Prices are in the user's own currency, so a cost has no sign. */
export function cost(value: number): string {
  return COST.format(value);
}

/** A server that reports no usage is counted as 0, which no real call uses. */
export function usageOf({ totalTokens, cachedTokens, cost: spent }: Usage): string {
  return [
    totalTokens > 0 ? counted(totalTokens, 'token') : 'tokens unknown',
    ...(cachedTokens ? [`${amount(cachedTokens)} cached`] : []),
    ...(spent ? [`cost ${cost(spent)}`] : []),
  ].join(' · ');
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
