import type { Outcome } from '../domain/outcome.js';
import type { PendingRequest } from '../domain/pending.js';
import type { Fault } from '../internal/fault.js';
import type { LoopEvent } from '../machines/events.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Delta } from '../transcript/reply.js';

export type Without<Union, Key extends PropertyKey> = Union extends unknown ? Omit<Union, Key> : never;

/** A run's outcome. It has no checkpoint, because the run goes on through its thread alone. */
export type ThreadOutcome<Output = unknown> = Without<Outcome<Output>, 'checkpoint'>;

/** An outcome without its `result`, whose transcript holds the system prompt. */
export type OutcomeSummary = Without<ThreadOutcome, 'result'>;

/** What happens in a thread. No event holds a checkpoint or the system prompt. */
export type ThreadEvent =
  // A run begins. The `message` that it begins with comes next.
  | { type: 'run'; runId: string }
  // The run has taken a person's message.
  | { type: 'message'; id: string; prompt: Prompt }
  // The run has taken the answer to a request.
  | { type: 'answer'; id: string; ok: boolean }
  | Exclude<LoopEvent, { type: 'state' | 'loop.pending' | 'outcome' }>
  | { type: 'loop.pending'; requests: PendingRequest[] }
  // The worker gave up before the run had an outcome. The next `send`, `answer` or `resume` goes on with it.
  | { type: 'interrupted'; error: Fault }
  | { type: 'outcome'; outcome: OutcomeSummary };

/** An event, and its place in the thread. The numbers rise, though not by one, and mean the same in every process. */
export interface NumberedEvent {
  seq: number;
  event: ThreadEvent;
}

export function isDelta(event: { type: string } | undefined): event is Delta {
  return event?.type === 'text' || event?.type === 'reasoning';
}

/** Text takes a number for each character, so a place in it is the same however it was cut into deltas. */
export function numbered(event: ThreadEvent, last: number): NumberedEvent {
  return { seq: last + (isDelta(event) ? event.text.length : 1), event };
}

/** The events after a number. A text that the number falls within loses its start. */
export function eventsAfter(events: readonly NumberedEvent[], after: number): NumberedEvent[] {
  return events.slice(events.findLastIndex(({ seq }) => seq <= after) + 1).map(({ seq, event }) => ({
    seq,
    event: isDelta(event) ? { ...event, text: event.text.slice(after - seq) } : event,
  }));
}

/** What a thread shows of an event of its run. The outcome is shown once it is saved. */
export function shownOf(event: LoopEvent): ThreadEvent | undefined {
  if (event.type === 'state' || event.type === 'outcome') return undefined;
  return event.type === 'loop.pending' ? { type: event.type, requests: event.requests } : event;
}

export function summaryOf({ result: _, checkpoint: __, ...summary }: Outcome): OutcomeSummary {
  return summary;
}
