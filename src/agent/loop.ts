import type { WithRun } from '../actors/hooks.js';
import type { Outcome, Status } from '../domain/outcome.js';
import { warnOnce } from '../internal/warn.js';
import type { LoopEvent } from '../machines/events.js';
import { type Assembly, assemble } from '../runtime/assemble.js';
import type { LoopOptions } from '../runtime/options.js';
import type { AgentDefinition, Spec } from '../runtime/spec.js';
import { NO_RUN } from '../runtime/start-run.js';
import { type AgentOptions, readWholeSpec } from '../runtime/whole-spec.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Toolkit } from '../tools/toolkit.js';
import type { Prompt } from '../transcript/prompt.js';
import { eventStream, type Reader } from './event-stream.js';
import { type ForkOptions, type Progress, type ResumeOptions, Runner, type RunOptions } from './runner.js';

/** `idle` before a run and after a done one, `running` during one, and otherwise the last outcome's status. */
export type LoopStatus = 'idle' | 'running' | Exclude<Status, 'done'>;

/**
 * Runs an agent, one run at a time. It is a thin facade over the machine.
 *
 * @example
 * const outcome = await new Loop(writer, { model: 'gpt-5' }, toolkit).run('Draft the release notes.');
 */
export class Loop<Output = unknown> {
  readonly #agent: AgentDefinition;
  readonly #options: LoopOptions;
  readonly #toolkit: Toolkit | undefined;
  #assembly?: Assembly;
  /** The run under way. */
  #runner?: Runner;
  #lastStatus: Status = 'done';
  #turns = 0;
  /** The turns that are already in the sum, for the runs that may come back: the pending ones, and the last. */
  readonly #counted = new Map<string, number>();
  #lastEnded = '';

  constructor(
    agent: AgentDefinition & { spec: Pick<Spec<unknown, Output>, 'output'> },
    options: LoopOptions<WithRun> = {},
    toolkit?: Toolkit,
  ) {
    this.#agent = agent;
    this.#options = options;
    this.#toolkit = toolkit;
  }

  /** `running` during a run, `idle` before one and after a `done` one, and otherwise the last outcome's status. */
  get status(): LoopStatus {
    if (this.#runner) return 'running';
    return this.#lastStatus === 'done' ? 'idle' : this.#lastStatus;
  }

  /** Model round trips, summed over all runs of this loop. A resumed run brings its earlier turns with it. */
  get turns(): number {
    return this.#turns;
  }

  /** Resolves to an outcome however the run ends. Rejects only for a bad spec or option, or a run under way. */
  run(prompt: Prompt, options: RunOptions = {}): Promise<Outcome<Output>> {
    return this.#occupy((runner) => runner.run(prompt, options));
  }

  /**
   * The same run, as events; the last is `{ type: 'outcome', outcome }`. Model calls stream unless `stream` is false.
   * Leaving the iteration early cancels the run.
   *
   * @example
   * for await (const event of loop.stream('Hello')) if (event.type === 'text') process.stdout.write(event.text);
   */
  stream(prompt: Prompt, options: RunOptions = {}): AsyncIterableIterator<LoopEvent<Output>> {
    return eventStream((reader) => this.#occupy((runner) => runner.run(prompt, this.#streamed(options)), reader));
  }

  /**
   * Goes on with a run that is pending or has crashed, from its checkpoint or, with a store, its id. A finished run
   * gives its outcome again, unless `retry` can take it up.
   * Rejects with a `ResumeError` for a checkpoint or an answer that it cannot take.
   *
   * @example
   * await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
   */
  resume(from: Checkpoint | string, options: ResumeOptions = {}): Promise<Outcome<Output>> {
    return this.#occupy((runner) => runner.resume(from, options));
  }

  /** `resume`, as the events that `stream` gives. */
  resumeStream(from: Checkpoint | string, options: ResumeOptions = {}): AsyncIterableIterator<LoopEvent<Output>> {
    return eventStream((reader) => this.#occupy((runner) => runner.resume(from, this.#streamed(options)), reader));
  }

  /**
   * Starts a new run from an earlier one, as that stood before a turn. The earlier run is left as it is.
   *
   * @example
   * await loop.fork(outcome.runId, { turn: 3, prompt: 'Leave the tests as they are.' });
   */
  fork(from: Checkpoint | string, options: ForkOptions): Promise<Outcome<Output>> {
    return this.#occupy((runner) => runner.fork(from, options));
  }

  /** `fork`, as the events that `stream` gives. */
  forkStream(from: Checkpoint | string, options: ForkOptions): AsyncIterableIterator<LoopEvent<Output>> {
    return eventStream((reader) => this.#occupy((runner) => runner.fork(from, this.#streamed(options)), reader));
  }

  /**
   * Sends a person's message to the run under way. The model reads it before its next reply, calls that have not
   * started are not run, and the run cannot end `done` with it unread. It throws if no run can take it.
   *
   * @example
   * loop.steer('Stop, wrong order: I meant 1042.');
   */
  steer(prompt: Prompt): void {
    if (!this.#runner?.handle) throw new Error(NO_RUN);
    this.#runner.handle.steer(prompt);
  }

  #assemble(): Assembly {
    const assembly = assemble(this.#agent, this.#options, this.#toolkit);
    const { name, spec } = this.#agent;
    if (spec.uses?.tools?.length) {
      warnOnce(this.#options.onWarning)(
        `The agent "${name}" lists its tools in uses.tools, which a Loop ignores: it may call every tool of its ` +
          'toolkit, and no other. Use agent.run or createLoopMachine, or remove uses.tools.',
      );
    }
    return assembly;
  }

  #streamed<Options extends { stream?: boolean }>(options: Options): Options {
    return { ...options, stream: options?.stream ?? this.#options.stream ?? true };
  }

  async #occupy(work: (runner: Runner) => Promise<Progress>, reader?: Reader): Promise<Outcome<Output>> {
    if (this.#runner) {
      throw new Error('This loop is already running; await that run, or make another loop for this one.');
    }
    // Not in the constructor, so that a bad spec rejects the run as other misuse does.
    this.#assembly ??= this.#assemble();
    this.#runner = new Runner(this.#assembly, this.#options.inspect, reader);
    try {
      const progress = await work(this.#runner);
      this.#count(progress);
      this.#lastStatus = progress.outcome.status;
      return { ...progress.outcome, turns: this.#turns } as Outcome<Output>;
    } finally {
      this.#runner = undefined;
    }
  }

  #count({ outcome: { runId, turns, status }, earlierTurns }: Progress): void {
    this.#turns += turns - Math.min(earlierTurns, this.#counted.get(runId) ?? 0);
    this.#counted.delete(this.#lastEnded);
    this.#counted.set(runId, turns);
    this.#lastEnded = status === 'pending' ? '' : runId;
  }
}

/** A loop that honours all of a spec, since what a `Loop` ignores has been turned into options and tools. */
export function loopOfWholeSpec<Output>(agent: AgentDefinition, given: AgentOptions): Loop<Output> {
  const { options, toolkit } = readWholeSpec(agent, given);
  const spec = agent.spec.uses ? { ...agent.spec, uses: undefined } : agent.spec;
  return new Loop({ name: agent.name, spec }, options, toolkit) as Loop<Output>;
}
