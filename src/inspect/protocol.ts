import type { StateValue } from 'xstate';
import type { Fields } from '../internal/json.js';

/** The version of `@statelyai/inspect` whose events these are. Its receivers drop an event that has none. */
export const PROTOCOL_VERSION = '0.7.2';

/**
 * An event of the Stately inspection protocol, as plain JSON. `transitions`, `emitted` and `isRedacted` are additions, which other
 * receivers ignore and other senders lack.
 */
export type InspectedEvent = Envelope &
  (
    | {
        type: '@xstate.actor';
        name: string;
        parentId?: string;
        /** The texts of this actor's events have been through `redact`. */
        isRedacted?: true;
        /** JSON text. It has `states` if the actor is a machine. */
        definition: string;
        snapshot: InspectedSnapshot;
      }
    | {
        type: '@xstate.snapshot';
        event: InspectedPayload;
        snapshot: InspectedSnapshot;
        /** The ids, as `graphOf` gives them, of the transitions that led here. */
        transitions?: string[];
      }
    | {
        type: '@xstate.event';
        event: InspectedPayload;
        sourceId?: string;
        /**
         * The actor emitted the event, and did not receive it. A loop's are its `LoopEvent`s other than `state`, and
         * those of its `LoopFollower`.
         */
        emitted?: true;
      }
  );

export type Introduction = InspectedEvent & { type: '@xstate.actor' };
export type Happening = Exclude<InspectedEvent, Introduction>;

interface Envelope {
  _version: string;
  id: string;
  /** Milliseconds since the epoch, in digits. */
  createdAt: string;
  /** Names the actor, among those of all processes. */
  sessionId: string;
  rootId: string;
}

export type InspectedPayload = { type: string } & Fields;

/** In any part of it, a transcript or a list of finished calls is replaced by its length, and a checkpoint by a note. */
export interface InspectedSnapshot {
  status: 'active' | 'done' | 'error' | 'stopped';
  value?: StateValue;
  context?: Fields;
  input?: unknown;
  output?: unknown;
  error?: unknown;
}
