import type { Job } from '../domain/job.js';
import type { ErrorCause, IncompleteCause, ToolCallRecord } from '../domain/outcome.js';
import type { Answer, Grant, PendingRequest } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Message } from '../transcript/message.js';
import type { Usage } from '../transcript/reply.js';
import type { Verdict } from '../verifiers/verifier.js';

/** All that a run knows. It is plain JSON: keys, clients and functions stay in closures. */
export interface LoopContext {
  agent: string;
  runId: string;
  model: string;
  stream: boolean;
  bounds: Bounds;

  messages: Message[];
  /** The last text that the model wrote. */
  text: string;
  /** The calls of the latest reply. They move to `toolCalls` once all have a result. */
  calls: Call[];
  toolCalls: ToolCallRecord[];
  failedCallIds: string[];
  /** Background jobs that the model has not yet heard the end of. */
  jobs: Job[];

  usage: Usage;
  turns: number;
  turnsThisAttempt: number;
  /** The attempts that were begun. */
  attempts: number;
  /** Calls that count against `maxToolCalls`. */
  callsRun: number;
  /** Calls that were refused for want of budget. */
  callsRefused: number;
  /** Members that were started. */
  members: number;
  /** Replies in a row whose tool calls met the output limit. */
  cutOffs: number;
  /** Failures of the current request. */
  retries: number;
  backoffMs: number;

  /** When this actor began its part of the run. */
  startedAt: number;
  /** Working time up to `workingSince`, which is null while the run waits. */
  wallMs: number;
  workingSince: number | null;
  timeoutAt: number | null;
  deadline: { at: number; cause: 'maxWallMs' | 'timeout' } | null;

  /** Entries that the store holds. */
  seq: number;
  /** Writes that are on their way to it. */
  unsaved: number;

  /** The latest verdict. */
  verdict?: Verdict & { attempt: number };
  stop?: Stop;
}

/** The numbers that bound a run. One that is absent does not apply. */
export interface Bounds {
  maxAttempts: number;
  maxTurns: number;
  maxTokens?: number;
  maxToolCalls?: number;
  maxWallMs?: number;
  timeoutMs?: number;
  maxDepth: number;
  maxChildren?: number;
  maxConcurrent?: number;
  retries: number;
  retryBaseMs: number;
  toolConcurrency: number;
}

/** Why a run is ending. The reached state's `meta` puts it into words. */
export type Stop = { cause: IncompleteCause; detail?: string } | { cause: ErrorCause; error: Fault; hook?: string };

/**
 * A call on its way: new → valid → allowed → claimed → started → settled. A claimed call starts once the store knows.
 * A call that waits for an answer goes suspended → deferred → new, and one that waits for room in the budget goes
 * valid → deferred → new. From any stage it can be settled with an error.
 */
export type Call = {
  id: string;
  name: string;
  args: Fields;
  grants?: Grant[];
  /** It had started before a crash, and runs again because its tool is idempotent. */
  wasInterrupted?: boolean;
  member?: Member;
} & (
  | { stage: 'new' | 'allowed' | 'claimed' | 'deferred' }
  | { stage: 'valid'; needsApproval?: boolean }
  | { stage: 'invalid'; problem: string }
  | { stage: 'started'; startedAt: number }
  | { stage: 'suspended'; request: PendingRequest }
  | { stage: 'settled'; result: ToolResult }
);

/** The agent that does a call's work: where it paused, what it still asks, and the answers that it has yet to get. */
export interface Member {
  checkpoint?: Checkpoint;
  requests: PendingRequest[];
  answers: Answer[];
}

/** Names a call by its place in the run, which no resume changes. */
export function callKeyOf(context: LoopContext, { id }: Call): string {
  return `${context.runId}.${turnOfCalls(context)}.${context.calls.findIndex((call) => call.id === id)}`;
}

/** The turn whose reply made the current calls, counted from 0. */
export function turnOfCalls(context: LoopContext): number {
  return context.turns - 1;
}
