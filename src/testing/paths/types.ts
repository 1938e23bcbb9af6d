import type { SnapshotFrom } from 'xstate';
import type { Cause, Outcome, Status } from '../../domain/outcome.js';
import type { Answer } from '../../domain/pending.js';
import type { LoopEvent } from '../../machines/events.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import type { Checkpoint } from '../../stores/checkpoint.js';
import type { AgentUnderTest } from '../agent-under-test.js';

export const REAL_PARTS = ['tools', 'hooks', 'verifier', 'store', 'fetch', 'waitFor', 'inputGuardrails'] as const;

/** A part of your own that a path replaces with a script, unless it is asked for. */
export type RealPart = (typeof REAL_PARTS)[number];

/** What `loopPaths` takes. */
export interface LoopPathsOptions extends AgentUnderTest {
  /** Your own parts that run, at each step where the path has them succeed. */
  real?: readonly RealPart[];
}

/** One scenario, from the prompt to an ending. */
export interface LoopPath {
  /** The ending, then what leads to it. No two paths have the same. */
  readonly description: string;
  readonly status: Status;
  readonly cause?: Cause;
  /** What the path asks of a driver. */
  readonly commands: readonly PathCommand[];
  /** Drives the real machine along the path. It rejects if a state, the outcome, an invariant or a callback fails. */
  run: (options?: PathRunOptions) => Promise<Outcome>;
}

/** Something that a person or a host does to a run. */
export type PathCommand = 'run' | 'answer' | 'cancel' | 'restart';

/** Where a path has come to rest. */
export interface PathStep {
  /** Such as `running.callingModel`. */
  state: string;
  snapshot: SnapshotFrom<LoopMachine>;
}

/** What `path.run` takes. The run stands still until a callback has settled. */
export interface PathRunOptions {
  /** Called after each step that rests in the state; `*` stands for all. */
  states?: Record<string, (step: PathStep) => unknown>;
  /** Called for each emitted event of the type, once its step is over. */
  events?: { [Event in LoopEvent as Event['type']]?: (event: Event, step: PathStep) => unknown };
  /** Hands the path's machine to your UI or server, which makes the actor. */
  drive?: (machine: LoopMachine) => PathDriver | Promise<PathDriver>;
  /** How long one step may take, in real time; 30000 by default. */
  stepTimeoutMs?: number;
}

/** Carries out a path's commands on whatever owns the actor. None should wait for the run to end. */
export interface PathDriver {
  run: (prompt: string, options: { stream?: true }) => unknown;
  answer?: (answer: Answer) => unknown;
  cancel?: () => unknown;
  /** Sends a message to the run under way. Without this, the path sends it to the actor. */
  steer?: (prompt: string) => unknown;
  /** The actor has been stopped. Start another from this checkpoint. */
  restart?: (checkpoint: Checkpoint) => unknown;
  /** Called last, however the path went. */
  close?: () => unknown;
}
