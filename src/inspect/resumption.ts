// A run that pauses or crashes goes on in a new actor. The server and the page both link the two by these.

import { isRecord } from '../internal/json.js';
import type { Happening, InspectedSnapshot, Introduction } from './protocol.js';

/** The run that an actor serves. A recording of version 1, and Stately's own sender, name it in snapshots alone. */
export function runIdAfter(event: Happening, known: unknown): unknown {
  if (event.type === '@xstate.snapshot') return known ?? event.snapshot.context?.runId;
  return event.emitted && event.event.type === 'run' ? event.event.runId : known;
}

/** Whether an actor began in the middle of a run. */
export function isRestored({ snapshot }: Introduction, first: InspectedSnapshot): boolean {
  return Number(first.context?.turns) > 0 || (isRecord(snapshot?.input) && snapshot.input.checkpoint !== undefined);
}
