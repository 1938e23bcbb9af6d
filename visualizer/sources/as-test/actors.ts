import type { InspectedEvent } from '../../../src/inspect/protocol.js';
import { type Fields, isRecord } from '../../../src/internal/json.js';

/** The events of one run's own work. */
export interface OwnEvents {
  /** The run's actors: it has another for each time that it was resumed. */
  loopIds: Set<string>;
  /** Theirs and their children's, but not those of team members. */
  events: InspectedEvent[];
  /** The run ended and was then retried, and that part is left out. */
  wasRetried: boolean;
}

/** Picks out the run that the actor `sessionId` began. */
export function ownEvents(all: readonly InspectedEvent[], sessionId: string): OwnEvents {
  const runIds = new Map<string, unknown>();
  for (const event of all) {
    // A `run` event's id stays distinct under `redact`, but older recordings have only the context's.
    if (event.type === '@xstate.event' && event.emitted && event.event.type === 'run')
      runIds.set(event.sessionId, event.event.runId);
    else if (event.type === '@xstate.snapshot' && event.snapshot.context && !runIds.has(event.sessionId))
      runIds.set(event.sessionId, event.snapshot.context.runId);
  }
  const [loopIds, childIds] = [new Set<string>(), new Set<string>()];
  let wasRetried = false;
  for (const event of all) {
    if (event.type !== '@xstate.actor') continue;
    const input: Fields = isRecord(event.snapshot.input) ? event.snapshot.input : {};
    const resumes = loopIds.size > 0 && 'checkpoint' in input && runIds.get(event.sessionId) === runIds.get(sessionId);
    wasRetried ||= resumes && input.retry === true;
    if (event.sessionId === sessionId || (resumes && !wasRetried)) loopIds.add(event.sessionId);
    else if (loopIds.has(event.parentId ?? '')) childIds.add(event.sessionId);
  }
  const events = all.filter((event) => loopIds.has(event.sessionId) || childIds.has(event.sessionId));
  return { loopIds, events, wasRetried };
}
