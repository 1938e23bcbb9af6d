import type { Outcome } from '../domain/outcome.js';
import { anything, aSignal, shape } from '../internal/check.js';
import { randomId } from '../internal/random-id.js';
import { transitionsFor } from '../machines/budgets/bounded.js';
import type { LoopInput, ResumeInput, RunInput } from '../machines/events.js';
import { branchOf } from '../machines/resuming/fork.js';
import { reopened } from '../machines/resuming/reopen.js';
import type { Provisions } from '../machines/scope.js';
import { RESUME_FIELDS, RUN_FIELDS } from '../machines/starting/input.js';
import type { Assembly } from '../runtime/assemble.js';
import { checkEdits } from '../runtime/check-edits.js';
import { type Loaded, latestCheckpoint } from '../runtime/load-checkpoint.js';
import { startShared } from '../runtime/machine.js';
import type { LoopOptions } from '../runtime/options.js';
import type { Ending, RunHandle } from '../runtime/start-run.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Reader } from './event-stream.js';

/** What holds for one run alone. */
export interface RunOptions extends Omit<RunInput, 'prompt'> {
  /** Aborting it ends the run as `incomplete`, with the cause `cancelled`. */
  signal?: AbortSignal;
}

/** What a run is resumed with. */
export interface ResumeOptions
  extends Pick<RunOptions, 'signal' | 'stream' | 'context'>,
    Omit<ResumeInput, 'checkpoint'> {}

/** Where a fork branches off, and what holds for the new run. */
export interface ForkOptions extends Omit<RunOptions, 'history'> {
  /** The first turn that the fork takes anew, counted from 0 as in events. */
  turn: number;
  /** A message that the model reads before that turn. */
  prompt?: Prompt;
}

/** An outcome, and how many of its turns the run had made before it was resumed. */
export interface Progress {
  outcome: Outcome;
  earlierTurns: number;
}

/** How often a resume loads a run whose other process keeps writing between the load and the takeover. */
const MAX_TAKEOVERS = 5;

const someRunOptions = shape({ ...RUN_FIELDS, signal: aSignal });
const someResumeOptions = shape({ ...RESUME_FIELDS, signal: aSignal });
const { history: _, ...FORK_FIELDS } = RUN_FIELDS;
const someForkOptions = shape({ ...FORK_FIELDS, turn: anything, prompt: anything, signal: aSignal });

/** Takes one run into an agent's machine: a new one, a fork or a resumed one. */
export class Runner {
  /** Absent while a checkpoint is being loaded. */
  handle?: RunHandle;
  readonly #assembly: Assembly;
  readonly #inspect: LoopOptions['inspect'];
  readonly #reader: Reader | undefined;

  constructor(assembly: Assembly, inspect: LoopOptions['inspect'], reader?: Reader) {
    this.#assembly = assembly;
    this.#inspect = inspect;
    this.#reader = reader;
  }

  async run(prompt: Prompt, options: RunOptions): Promise<Progress> {
    someRunOptions(options, 'runOptions');
    const { signal, ...fields } = options;
    return asNewRun(await this.#start({ prompt, ...fields }, signal));
  }

  async fork(from: Checkpoint | string, options: ForkOptions): Promise<Progress> {
    someForkOptions(options, 'forkOptions');
    const { signal, turn, prompt, runId = randomId(), ...fields } = options;
    const { checked: original } = await this.#load(from, signal);
    if (runId === original.runId) {
      throw new ResumeError(
        'runExists',
        `A fork of "${runId}" needs a runId of its own; choose another, or give none.`,
      );
    }
    const branch = branchOf(original, turn, runId, prompt !== undefined);
    const model = fields.model ?? this.#assembly.policy.model ?? original.model;
    return asNewRun(await this.#start({ ...fields, prompt, runId, model }, signal, { branch }));
  }

  async resume(from: Checkpoint | string, options: ResumeOptions, tries = MAX_TAKEOVERS): Promise<Progress> {
    someResumeOptions(options, 'resumeOptions');
    const { signal, ...fields } = options;
    const loaded = await this.#load(from, signal);
    const checkpoint = loaded.checked;
    await checkEdits(this.#assembly, fields.retry ? reopened(checkpoint) : checkpoint, fields.answers);
    // A budget may bring a bound that the spec lacks, and with it a transition.
    const { policy: own } = this.#assembly;
    const budget = fields.budget ?? checkpoint.budget;
    const shape = { ...own.shape, ...transitionsFor(checkpoint.budget), ...transitionsFor(fields.budget) };
    const policy = budget ? { ...own, shape } : own;
    const ending = await this.#start({ ...fields, checkpoint }, signal, { ...loaded, policy });
    if (lostFirstWrite(ending, checkpoint.seq) && tries > 1) return this.resume(from, options, tries - 1);
    return { outcome: ending.outcome, earlierTurns: checkpoint.turns };
  }

  #load(from: Checkpoint | string, signal: AbortSignal | undefined): Promise<Loaded> {
    const { policy, services } = this.#assembly;
    const impatience = { signals: [signal, this.#reader?.left], timeoutMs: policy.bounds.timeoutMs };
    return latestCheckpoint(from, policy.shape.agent, services.store, impatience);
  }

  #start(input: LoopInput, signal: AbortSignal | undefined, more?: Partial<Provisions>): Promise<Ending> {
    const reader = this.#reader;
    this.handle = startShared({ ...this.#assembly, ...more }, input, {
      signals: [signal, reader?.left],
      inspect: this.#inspect,
      watch: reader && ((actor) => actor.on('*', reader.onEvent)),
    });
    return this.handle.ending;
  }
}

function asNewRun(ending: Ending): Progress {
  if (!lostFirstWrite(ending, 0)) return { outcome: ending.outcome, earlierTurns: 0 };
  const message = `The store already has a run "${ending.outcome.runId}"; resume it, or choose another runId.`;
  throw new ResumeError('runExists', message);
}

/** The run was never this process's, so nothing has happened. */
function lostFirstWrite({ outcome, context }: Ending, seq: number): boolean {
  return outcome.cause === 'store' && outcome.error?.code === 'conflict' && context.seq === seq;
}
