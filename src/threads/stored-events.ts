import type { Fields } from '../internal/json.js';
import type { LogEntry } from '../transcript/log.js';
import type { Prompt } from '../transcript/prompt.js';
import { isDelta, type ThreadEvent } from './events.js';

/** An event as an entry holds it. A text that the log has is its index there, and a prompt is left to its own entry. */
export type StoredEvent = Fields & { type: ThreadEvent['type'] };

export function toStored(events: readonly ThreadEvent[], log: readonly LogEntry[]): StoredEvent[] {
  const indexOf = (text: unknown): unknown => {
    const index = log.findLastIndex((entry) => contentOf(entry) === text);
    return index === -1 ? text : index;
  };
  return joinDeltas(events).map((event) =>
    event.type === 'message' ? { type: event.type, id: event.id } : withText({ ...event }, indexOf),
  );
}

/** It throws if the event refers to something that is not there. */
export function fromStored(
  event: StoredEvent,
  log: readonly LogEntry[],
  promptOf: (id: string) => Prompt,
): ThreadEvent {
  if (event.type === 'message')
    return { type: event.type, id: event.id as string, prompt: promptOf(event.id as string) };
  return withText(event, (stored) => {
    const text = typeof stored === 'number' ? contentOf(log[stored]) : stored;
    if (typeof text !== 'string') throw new TypeError('The event has no text.');
    return text;
  }) as unknown as ThreadEvent;
}

function withText(event: StoredEvent, change: (text: unknown) => unknown): StoredEvent {
  if (event.type === 'text') return { ...event, text: change(event.text) };
  if (event.type === 'toolResult') return { ...event, output: change(event.output) };
  if (event.type !== 'outcome') return event;
  const outcome = event.outcome as Fields;
  return { ...event, outcome: { ...outcome, text: change(outcome.text) } };
}

function contentOf(entry: LogEntry | undefined): unknown {
  return entry?.type === 'reply' || entry?.type === 'result' ? entry.message.content : undefined;
}

function joinDeltas(events: readonly ThreadEvent[]): ThreadEvent[] {
  const joined: ThreadEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    if (isDelta(event) && isDelta(last) && last.type === event.type) last.text += event.text;
    else joined.push({ ...event });
  }
  return joined;
}
