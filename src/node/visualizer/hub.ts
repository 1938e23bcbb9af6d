import type { WebSocket } from 'ws';
import type { AnyActor } from 'xstate';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { carryOut } from './commands.js';
import type { Origin, ServerFrame } from './frames.js';

/** Finished runs beyond this many are forgotten, oldest first, so that a long-lived server stays small. */
const MAX_KEPT_RUNS = 200;
const BATCH_MS = 30;
const MAX_FRAME_EVENTS = 2000;

/** Keeps the events of recent runs, passes them to pages, and passes the pages' commands to the runs. */
export class Hub {
  readonly #runs = new Map<string, InspectedEvent[]>();
  readonly #live = new Map<string, AnyActor>();
  readonly #origins = new Map<string, Origin>();
  #haveOriginsChanged = false;
  readonly #pages = new Set<WebSocket>();
  #batch: InspectedEvent[] = [];
  #timer: NodeJS.Timeout | undefined;

  add(event: InspectedEvent, actor?: AnyActor): void {
    if (actor && event.type === '@xstate.actor') this.#live.set(event.sessionId, actor);
    if (event.type === '@xstate.snapshot' && event.snapshot.status !== 'active') this.#live.delete(event.sessionId);
    if (!this.#runs.get(event.rootId)?.push(event)) this.#begin(event);
    if (this.#pages.size === 0) return;
    this.#batch.push(event);
    this.#flushSoon();
  }

  /** Notes where a run's events come from or, with no origin, that no more will. */
  trace(rootId: string, origin?: Origin): void {
    if (this.#origins.get(rootId) === origin) return;
    if (origin) this.#origins.set(rootId, origin);
    else this.#origins.delete(rootId);
    this.#haveOriginsChanged = true;
    if (this.#pages.size > 0) this.#flushSoon();
  }

  join(page: WebSocket): void {
    this.flush();
    send(page, { type: 'origins', origins: [...this.#origins] });
    for (const events of this.#runs.values()) sendEvents(page, events);
    this.#pages.add(page);
    page.on('close', () => this.#pages.delete(page));
  }

  command(page: WebSocket, command: unknown): void {
    void carryOut(command, (sessionId) => this.#live.get(sessionId)).then((refusal) => {
      if (refusal) send(page, { type: 'notice', text: refusal });
    });
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const page of this.#pages) {
      if (this.#haveOriginsChanged) send(page, { type: 'origins', origins: [...this.#origins] });
      sendEvents(page, this.#batch);
    }
    this.#haveOriginsChanged = false;
    this.#batch = [];
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  #begin(event: InspectedEvent): void {
    this.#runs.set(event.rootId, [event]);
    for (const rootId of this.#runs.keys()) {
      if (this.#runs.size <= MAX_KEPT_RUNS) return;
      if (this.#live.has(rootId)) continue;
      this.#runs.delete(rootId);
      this.#origins.delete(rootId);
    }
  }
}

export function send(page: WebSocket, frame: ServerFrame): void {
  page.send(JSON.stringify(frame));
}

function sendEvents(page: WebSocket, events: InspectedEvent[]): void {
  for (let at = 0; at < events.length; at += MAX_FRAME_EVENTS)
    send(page, { type: 'events', events: events.slice(at, at + MAX_FRAME_EVENTS) });
}
