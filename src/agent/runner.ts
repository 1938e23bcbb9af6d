import { createActors } from '../actors/create-actors.js';
import type { Outcome } from '../domain/outcome.js';
import type { Answer } from '../domain/pending.js';
import { anything, aSignal, shape } from '../internal/check.js';
import type { LoopInput, RunInput } from '../machines/events.js';
import { createLoopChart, type LoopChart } from '../machines/loop.js';
import type { Policy } from '../machines/policy.js';
import { checkRun, RUN_FIELDS } from '../machines/run-input.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Toolkit } from '../tools/toolkit.js';
import type { Prompt } from '../transcript/prompt.js';
import { type AgentDefinition, assemble } from './assemble.js';
import { type DriveOptions, drive, type Ending } from './drive.js';
import type { LoopOptions } from './options.js';
import { latestCheckpoint } from './resume.js';

/** What holds for one run alone. */
export interface RunOptions extends Omit<RunInput, 'prompt'> {
  /** Aborting it ends the run as `incomplete`, with the cause `cancelled`. */
  signal?: AbortSignal;
}

/** What a run is resumed with. */
export interface ResumeOptions extends Pick<RunOptions, 'signal' | 'stream'> {
  /** Answers to some or all of its requests. The others stay pending. */
  answers?: readonly Answer[];
}

/** An outcome, and how many of its turns the run had made before it was resumed. */
export interface Leg {
  outcome: Outcome;
  earlierTurns: number;
}

export type Watch = Pick<DriveOptions, 'onEvent'> & { left?: AbortSignal };

/** How often a resume loads a run whose other process keeps writing between the load and the takeover. */
const MAX_TAKEOVERS = 5;

const someRunOptions = shape({ ...RUN_FIELDS, signal: aSignal });
const someResumeOptions = shape({ answers: anything, stream: anything, signal: aSignal });

/** One agent's machine, and the two ways into it. It holds no run, so it can serve many at once. */
export class Runner {
  readonly #policy: Policy;
  readonly #machine: LoopChart;
  readonly #options: LoopOptions;

  constructor(agent: AgentDefinition, options: LoopOptions, toolkit: Toolkit | undefined) {
    const { policy, bench } = assemble(agent, options, toolkit);
    this.#policy = policy;
    this.#machine = createLoopChart(policy, createActors(bench));
    this.#options = options;
  }

  async run(prompt: Prompt, options: RunOptions, watch: Watch): Promise<Leg> {
    someRunOptions(options, 'runOptions');
    const { signal, ...fields } = options;
    checkRun({ prompt, ...fields }, this.#policy);
    const ending = await this.#drive({ prompt, ...fields }, signal, watch);
    if (lostFirstWrite(ending, 0)) {
      const message = `The store already has a run "${ending.outcome.runId}"; resume it, or choose another runId.`;
      throw new ResumeError('runExists', message);
    }
    return { outcome: ending.outcome, earlierTurns: 0 };
  }

  async resume(from: Checkpoint | string, options: ResumeOptions, watch: Watch, tries = MAX_TAKEOVERS): Promise<Leg> {
    someResumeOptions(options, 'resumeOptions');
    const { signal, ...fields } = options;
    const checkpoint = await latestCheckpoint(from, this.#policy.agent, this.#options.store);
    const ending = await this.#drive({ ...fields, checkpoint }, signal, watch);
    if (lostFirstWrite(ending, checkpoint.seq) && tries > 1) return this.resume(from, options, watch, tries - 1);
    return { outcome: ending.outcome, earlierTurns: checkpoint.spent.turns };
  }

  #drive(input: LoopInput, signal: AbortSignal | undefined, { onEvent, left }: Watch): Promise<Ending> {
    return drive(this.#machine, input, { signals: [signal, left], onEvent, inspect: this.#options.inspect });
  }
}

/** The run was never this process's, so nothing has happened. */
function lostFirstWrite({ outcome, context }: Ending, seq: number): boolean {
  return outcome.cause === 'store' && outcome.error?.code === 'conflict' && context.seq === seq;
}
