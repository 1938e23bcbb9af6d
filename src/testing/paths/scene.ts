import type { AnyEventObject, SnapshotFrom } from 'xstate';
import type { Hooks } from '../../actors/hooks.js';
import type { LoopMachine } from '../../machines/loop.js';
import type { Policy } from '../../machines/policy.js';
import { statePath } from '../../machines/state-path.js';
import type { Checkpoint } from '../../stores/checkpoint.js';
import type { Sample } from '../judge-samples.js';
import type { GuardrailMemory } from './guardrail-memory.js';
import type { Stage } from './stage.js';
import type { PathCommand } from './types.js';

export type Snapshot = SnapshotFrom<LoopMachine>;

/** What the search knows of the agent. */
export interface Cast {
  policy: Policy;
  memory: GuardrailMemory;
  prompt: string;
  /** When each path begins. */
  epoch: number;
  samples: Sample[];
  /** A sample that gets to run, if there is one. */
  runnable?: Sample;
  /** Two samples that get to run side by side. */
  pair?: Sample[];
  /** A call of an unknown tool. It takes a turn, spends nothing else, and is the same under any policy. */
  filler: Sample;
  /** Some guardrail denies no sample in the first turn. */
  hasUntrippedGuardrail: boolean;
  maxCallsPerReply: number;
  hasCompletion: boolean;
  toolHook?: keyof Hooks;
  mayNeedApproval: boolean;
}

/** A run at rest. */
export interface Scene {
  cast: Cast;
  state: string;
  context: Snapshot['context'];
  now: number;
}

/** One thing that the world does to a run, told twice: as events for the search, and as a deed for the real run. */
export interface Move {
  /** Words for a description. The suite makes each move once in each state. */
  says: string;
  /** Too ordinary to mention. */
  isQuiet?: boolean;
  command?: PathCommand;
  events: AnyEventObject[];
  /** The time afterwards, if it passes. */
  at?: number;
  /** A new actor goes on from here. */
  checkpoint?: Checkpoint;
  perform: (stage: Stage) => unknown;
}

/** Moves that go on until the run ends. A budget of any size is thus one edge of the search. */
export interface Streak {
  says: string;
  /** It is worth a path only if it takes a transition that no other does. */
  isProbe?: boolean;
  /** The move to make, or nothing for the state's ordinary one. */
  next: (scene: Scene) => Move | undefined;
}

export type Choice = Move | Streak;

export function stateOf({ value }: Snapshot): string {
  return statePath(value);
}

/** What a real run must have in common with the plan after each step. */
export function gistOf(snapshot: Snapshot): string {
  const { calls, stop, attempts, turns, failedCallIds, jobs } = snapshot.context;
  const stages = calls.map(({ name, stage }) => `${name} ${stage}`);
  const counts = [
    `attempt ${attempts}`,
    `turn ${turns}`,
    `${failedCallIds.length} failed calls`,
    `${jobs.length} jobs`,
  ];
  const facts = [stop?.cause ?? [], counts, stages].flat();
  return `${stateOf(snapshot)} (${facts.join(', ')})`;
}
