import type { Outcome, Status } from '../domain/outcome.js';
import type { LoopEvent } from '../machines/events.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Toolkit } from '../tools/toolkit.js';
import type { Prompt } from '../transcript/prompt.js';
import type { AgentDefinition } from './assemble.js';
import { eventStream } from './event-stream.js';
import type { LoopOptions } from './options.js';
import { type Leg, type ResumeOptions, Runner, type RunOptions } from './runner.js';

/** `idle` before a run and after a done one, `running` during one, and otherwise the last outcome's status. */
export type LoopStatus = 'idle' | 'running' | Exclude<Status, 'done'>;

/**
 * Runs an agent, one run at a time. It is a thin facade over the machine.
 *
 * @example
 * const outcome = await new Loop(writer, { model: 'gpt-5' }, toolkit).run('Draft the release notes.');
 */
export class Loop {
  readonly #agent: AgentDefinition;
  readonly #options: LoopOptions;
  readonly #toolkit: Toolkit | undefined;
  #runner?: Runner;
  #status: LoopStatus = 'idle';
  #turns = 0;
  /** The turns that are already in the sum, for the runs that may come back: the pending ones, and the last. */
  readonly #counted = new Map<string, number>();
  #lastEnded = '';

  constructor(agent: AgentDefinition, options: LoopOptions = {}, toolkit?: Toolkit) {
    this.#agent = agent;
    this.#options = options;
    this.#toolkit = toolkit;
  }

  get status(): LoopStatus {
    return this.#status;
  }

  /** Model round trips, summed over all runs of this loop. A resumed run brings its earlier turns with it. */
  get turns(): number {
    return this.#turns;
  }

  /** Resolves to an outcome however the run ends. Rejects only for a bad spec or option, or a run under way. */
  run(prompt: Prompt, options: RunOptions = {}): Promise<Outcome> {
    return this.#occupy((runner) => runner.run(prompt, options, {}));
  }

  /**
   * The same run, as events; the last is `{ type: 'outcome', outcome }`. Model calls stream unless `stream` is false.
   * Leaving the iteration early cancels the run.
   *
   * @example
   * for await (const event of loop.stream('Hello')) if (event.type === 'text') process.stdout.write(event.text);
   */
  stream(prompt: Prompt, options: RunOptions = {}): AsyncIterableIterator<LoopEvent> {
    return eventStream((onEvent, left) =>
      this.#occupy((runner) => runner.run(prompt, this.#streamed(options), { onEvent, left })),
    );
  }

  /**
   * Goes on with a run that is pending or has crashed, from its checkpoint or, with a store, its id. A finished run
   * gives its outcome again. Rejects with a `ResumeError` for a checkpoint or an answer that it cannot take.
   *
   * @example
   * await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
   */
  resume(from: Checkpoint | string, options: ResumeOptions = {}): Promise<Outcome> {
    return this.#occupy((runner) => runner.resume(from, options, {}));
  }

  /** `resume`, as the events that `stream` gives. */
  resumeStream(from: Checkpoint | string, options: ResumeOptions = {}): AsyncIterableIterator<LoopEvent> {
    return eventStream((onEvent, left) =>
      this.#occupy((runner) => runner.resume(from, this.#streamed(options), { onEvent, left })),
    );
  }

  #streamed<Options extends { stream?: boolean }>(options: Options): Options {
    return { ...options, stream: options?.stream ?? this.#options.stream ?? true };
  }

  async #occupy(work: (runner: Runner) => Promise<Leg>): Promise<Outcome> {
    if (this.#status === 'running') {
      throw new Error('This loop is already running; await that run, or make another loop for this one.');
    }
    // Not in the constructor, so that a bad spec rejects the run as other misuse does.
    this.#runner ??= new Runner(this.#agent, this.#options, this.#toolkit);
    const before = this.#status;
    this.#status = 'running';
    try {
      const leg = await work(this.#runner);
      this.#count(leg);
      this.#status = leg.outcome.status === 'done' ? 'idle' : leg.outcome.status;
      return { ...leg.outcome, turns: this.#turns };
    } catch (error) {
      this.#status = before;
      throw error;
    }
  }

  #count({ outcome: { runId, turns, status }, earlierTurns }: Leg): void {
    this.#turns += turns - Math.min(earlierTurns, this.#counted.get(runId) ?? 0);
    this.#counted.delete(this.#lastEnded);
    this.#counted.set(runId, turns);
    this.#lastEnded = status === 'pending' ? '' : runId;
  }
}
