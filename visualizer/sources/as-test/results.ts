import type { Need } from '../../../src/domain/pending.js';
import { isInterruptedOutput } from '../../../src/domain/tool-result.js';
import { defined, type Fields } from '../../../src/internal/json.js';
import type { RunToolInput } from '../../../src/machines/actor-types.js';
import type { LoopEvent } from '../../../src/machines/events.js';
import type { RecordedResult } from '../../../src/testing/replay-run/recorded-run.js';
import type { ToolMessage } from '../../../src/transcript/message.js';

/** What the tools and team members of a run did, gathered for their stand-ins. */
export class Results {
  readonly #byId = new Map<string, RecordedResult>();
  readonly #callsByActor = new Map<string | undefined, RunToolInput>();
  readonly #idsByKey = new Map<string, string>();
  /** The calls whose actor came to an end. What a stop cuts off, the replay's stop must cut off too. */
  readonly #finished = new Set<string>();

  get list(): RecordedResult[] {
    return [...this.#byId.values()];
  }

  start(actorId: string, call: RunToolInput): void {
    this.#callsByActor.set(actorId, call);
    this.#idsByKey.set(call.callKey, call.id);
  }

  /** An actor has ended, which may or may not be that of a call. */
  end(actorId: string | undefined, { pending, paused }: Fields = {}): void {
    const call = this.#callsByActor.get(actorId);
    if (!call) return;
    if (pending) this.ask(call.id, pending as Need);
    else if (!paused) this.#finished.add(call.id);
    // A member's request stands only if the member never goes on.
    const [request] = (paused as { requests?: Need[] } | undefined)?.requests ?? [];
    if ('member' in call) this.#note(call.id, { asks: request && [needOf(request)] });
  }

  ask(id: string, need: Need): void {
    this.#note(id, { asks: [...(this.#byId.get(id)?.asks ?? []), needOf(need)] });
  }

  startJob({ id: jobId, name }: LoopEvent & { type: 'jobStarted' }): void {
    const id = this.#idsByKey.get(jobId.slice(0, jobId.lastIndexOf('.')));
    if (id) this.#note(id, { jobs: [...(this.#byId.get(id)?.jobs ?? []), name] });
  }

  settle({ id, output, isError, metadata }: LoopEvent & { type: 'toolResult' }): void {
    if (this.#finished.has(id)) this.#note(id, { output, isError: isError || undefined, metadata });
  }

  /** A resume gives an interrupted call its result with no event. */
  log({ tool_call_id: id, content: output }: ToolMessage): void {
    if (isInterruptedOutput(output)) this.#note(id, { output, isError: true });
  }

  #note(id: string, fields: Omit<RecordedResult, 'id'>): void {
    this.#byId.set(id, defined({ id, ...this.#byId.get(id), ...fields }));
  }
}

/** Its time is left out, since that has passed by the time of a test. */
export function needOf({ kind, prompt, url, data }: Need): Need {
  return defined({ kind, prompt, url, data });
}
