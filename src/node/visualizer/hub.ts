import type { WebSocket } from 'ws';
import { type AnyActor, waitFor } from 'xstate';
import type { InspectedEvent } from '../../inspect/protocol.js';
import type { Fields } from '../../internal/json.js';
import { carryOut } from './commands.js';
import type { Origin, ServerFrame } from './frames.js';
import { KeptRuns, MAX_FINISHED_RUNS } from './kept-runs.js';

const BATCH_MS = 30;
const MAX_FRAME_EVENTS = 2000;

/** Keeps the events of recent runs, passes them to pages, and passes the pages' commands to the runs. */
export class Hub {
  readonly #runs = new KeptRuns((rootId) => this.#origins.delete(rootId));
  readonly #live = new Map<string, AnyActor>();
  readonly #origins = new Map<string, Origin>();
  #haveOriginsChanged = false;
  readonly #pages = new Set<WebSocket>();
  #batch: InspectedEvent[] = [];
  #timer: NodeJS.Timeout | undefined;

  add(event: InspectedEvent, actor?: AnyActor): void {
    if (actor && event.type === '@xstate.actor') this.#live.set(event.sessionId, actor);
    if (event.type === '@xstate.snapshot' && event.snapshot.status !== 'active') this.#live.delete(event.sessionId);
    this.#runs.add(event);
    if (this.#pages.size === 0) return;
    this.#batch.push(event);
    this.#flushSoon();
  }

  /** Notes where a run's events come from or, with no origin, that no more will. */
  trace(rootId: string, origin?: Origin): void {
    if (this.#origins.get(rootId) === origin) return;
    if (origin) this.#origins.set(rootId, origin);
    else this.#origins.delete(rootId);
    if (!origin) this.#runs.end(rootId);
    this.#haveOriginsChanged = true;
    if (this.#pages.size > 0) this.#flushSoon();
  }

  join(page: WebSocket): void {
    this.flush();
    send(page, { type: 'origins', origins: [...this.#origins] });
    for (const events of this.#runs) sendEvents(page, events);
    if (this.#runs.forgotten > 0) send(page, { type: 'notice', text: noticeOfForgetting(this.#runs.forgotten) });
    this.#pages.add(page);
    page.on('close', () => this.#pages.delete(page));
  }

  command(page: WebSocket, command: unknown): void {
    void carryOut(command, (sessionId) => this.#live.get(sessionId)).then((refusal) => {
      if (refusal) send(page, { type: 'notice', text: refusal });
    });
  }

  /** Resolves once the runs that are waiting for an answer now have ended, or the time is up. */
  async untilWaitersEnd(timeoutMs: number): Promise<void> {
    const waiters = [...this.#live.values()].filter((actor) => (actor.getSnapshot() as Fields).value === 'pending');
    const hasEnded = ({ status }: Fields): boolean => status !== 'active';
    await Promise.allSettled(waiters.map((actor) => waitFor(actor, hasEnded, { timeout: timeoutMs })));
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
}

function noticeOfForgetting(count: number): string {
  const runs = count === 1 ? '1 older run is' : `${count} older runs are`;
  return `The server keeps the last ${MAX_FINISHED_RUNS} finished runs, so ${runs} not shown. A recording keeps them all.`;
}

export function send(page: WebSocket, frame: ServerFrame): void {
  page.send(JSON.stringify(frame));
}

function sendEvents(page: WebSocket, events: InspectedEvent[]): void {
  for (let at = 0; at < events.length; at += MAX_FRAME_EVENTS)
    send(page, { type: 'events', events: events.slice(at, at + MAX_FRAME_EVENTS) });
}
