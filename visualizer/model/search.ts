import { contentOf, textOf } from '../panels/format.js';
import type { Run } from './run.js';
import { isProblem, type Span } from './timeline.js';

export const SPAN_FILTERS: Record<string, (span: Span) => boolean> = {
  'All steps': () => true,
  Failures: ({ tone }) => tone === 'bad',
  Denials: ({ tone }) => tone === 'denied',
  'Model calls': ({ kind }) => kind === 'model',
  'Tool calls': ({ kind }) => kind === 'tool',
  Verdicts: ({ kind }) => kind === 'verdict',
  Compactions: ({ kind }) => kind === 'compaction',
};

export const RUN_FILTERS: Record<string, (run: Run) => boolean> = {
  'All runs': () => true,
  Waiting: isWaiting,
  Running: ({ status }) => status === 'running',
  Done: ({ status }) => status === 'done',
  'Ended short of done': ({ status }) => !['done', 'running', 'pending'].includes(status),
  'With a failure or denial': ({ timeline }) => timeline.spans.some(isProblem),
};

export function isWaiting({ status }: Run): boolean {
  return status === 'pending';
}

export function spanHas({ label, note, args, output, text }: Span, query: string): boolean {
  return has(query, () => [label, note, args, output, text]);
}

export function runHas({ name, status, threadId, outcome, steps, messages, timeline }: Run, query: string): boolean {
  return has(query, () => [
    [name, status, threadId, steps.at(-1)?.context.runId, outcome?.value.cause, outcome?.value.stoppedBy].join('\n'),
    ...messages.map(({ message }) => contentOf(message.content)),
    ...timeline.spans.flatMap(({ label, note, args }) => [label, note, args]),
  ]);
}

/** Each word of the query is in one of the values, in any case. */
function has(query: string, values: () => unknown[]): boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return true;
  const texts = values().map((value) => textOf(value).toLowerCase());
  return words.every((word) => texts.some((text) => text.includes(word)));
}
