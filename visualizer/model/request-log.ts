import type { RequestsEvent, ShownRequest } from '../../src/inspect/requests.js';
import type { LoopEvent } from '../../src/machines/events.js';

export type Denial = LoopEvent & { type: 'denial' };
type CallEnding = LoopEvent & { type: 'denial' | 'toolResult' };

/** What one run has told of its requests. */
export class RequestLog {
  /** The latest copy of each request that has opened. */
  readonly known = new Map<string, ShownRequest>();
  /** The requests that were open from a step on. */
  readonly changes: { step: number; open: ShownRequest[] }[] = [];
  /** An older sender tells of requests only as the run pauses. */
  readonly pauses: { step: number; request: ShownRequest }[] = [];
  readonly #endings: CallEnding[] = [];
  /** For each request of the run's own agent, how many calls had ended when it opened. */
  readonly #askedAfter = new Map<string, number>();

  note(event: LoopEvent | RequestsEvent, step: number): void {
    if (event.type === 'denial' || event.type === 'toolResult') {
      this.#endings.push(event);
    } else if (event.type === 'requests') {
      for (const request of event.opened) {
        this.known.set(request.id, request);
        if (!request.agent && !this.hasAsked(request)) this.#askedAfter.set(request.id, this.#endings.length);
      }
      this.changes.push({ step, open: event.open.flatMap((id) => this.known.get(id) ?? []) });
    } else if (event.type === 'loop.pending' && this.changes.length === 0) {
      for (const request of event.requests as ShownRequest[]) {
        this.known.set(request.id, request);
        this.pauses.push({ step, request });
      }
    }
  }

  /** The request is of the run's own agent, and not a member's. */
  hasAsked({ id }: ShownRequest): boolean {
    return this.#askedAfter.has(id);
  }

  /** How the call of such a request ended, if it has. */
  endingOf({ id, call }: ShownRequest): CallEnding | undefined {
    return this.#endings.slice(this.#askedAfter.get(id)).find((ending) => ending.id === call.id);
  }
}
