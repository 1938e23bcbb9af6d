import type { Cause, Status } from '../../domain/outcome.js';
import { type Check, expecting } from '../../internal/check.js';
import { type Fields, isRecord } from '../../internal/json.js';
import { excerpt } from '../../internal/text.js';

/** What happened in one run, over all of its resumes. */
export interface Trace {
  runId: string;
  agent: string;
  steps: TraceStep[];
  /** The transcript as it last stood. */
  messages: TracedMessage[];
}

/** An entry of a traced transcript. */
export interface TracedMessage {
  role: string;
  content?: unknown;
  tool_calls?: { id: string }[];
  tool_call_id?: string;
}

/** The bounds that a run began or resumed under. One that is absent does not apply. */
export interface TracedBudget {
  maxAttempts: number;
  maxTurns: number;
  maxTokens?: number;
  maxCost?: number;
  maxToolCalls?: number;
}

/**
 * One thing that happened. `id` is always a tool call's. Requests, replies, tool starts and verdicts are read from the
 * child actors that did the work, so a chart that keeps its books wrongly cannot hide them.
 */
export type TraceStep =
  | { type: 'start'; budget: TracedBudget; hasOutput?: true }
  | {
      type: 'resume';
      budget: TracedBudget;
      hasOutput?: true;
      /** The run was told to go on, though it had stopped. */
      isRetry?: true;
      /** How many messages waited to be read, if any did. */
      unread?: number;
      /** What the checkpoint had spent. `turns` are those of the attempt under way. */
      spent: { attempts: number; turns: number; tokens: number; cost?: number; toolCalls: number };
      /** The calls that had no result. */
      open: string[];
      /** The verdict on the attempt under way, if it had one. */
      passed?: boolean;
    }
  | { type: 'state'; state: string }
  | { type: 'request'; turn: number }
  /** An empty reply is not a turn. */
  | { type: 'reply'; text: string; tokens: number; cost?: number; isEmpty: boolean }
  | { type: 'requestFailed'; message: string; tokens: number; cost?: number }
  /** A summary was written or has failed, and `compaction` says that the view was shortened. */
  | { type: 'summary'; tokens: number; cost?: number }
  | { type: 'compaction' }
  /** A team member's tokens, which count against this run too. The member has a trace of its own. */
  | { type: 'memberSpent'; tokens: number; cost?: number }
  | { type: 'call'; id: string; name: string; args: Fields }
  | { type: 'denial'; id: string; name: string; guardrail: string; reason: string }
  | { type: 'needsApproval'; id: string }
  /** `args` are those that the request shows; a recording lacks them. A sign-off's `id` is its `requestId`. */
  | { type: 'ask'; id: string; name: string; requestId: string; kind: string; args?: Fields }
  | { type: 'answer'; requestId: string; ok: boolean; args?: Fields }
  /** What the call's schema made of an answer's `args`. */
  | { type: 'edited'; id: string; args: Fields }
  | { type: 'toolStart'; id: string; name: string; args: Fields; callKey: string }
  /** The call suspended, or a hook answered for it, so this start does not count against `maxToolCalls`. */
  | { type: 'toolYield'; id: string; name: string }
  | { type: 'toolResult'; id: string; name: string; output: string; isError: boolean }
  /** A final reply was read as `spec.output`. */
  | { type: 'output'; fits: boolean }
  | { type: 'verdict'; ok: boolean; reason?: string }
  /** A message was sent to the run under way, and `steered` says that one has joined the log. */
  | { type: 'message' }
  | { type: 'steered' }
  | { type: 'cancel' }
  | { type: 'deadline' }
  | { type: 'ending'; status: Status; cause?: Cause; stoppedBy?: string };

export type StepOf<Type extends TraceStep['type']> = Extract<TraceStep, { type: Type }>;

export const aTrace: Check = expecting(
  'one trace from traceRecorder or readTraces',
  (value) => isRecord(value) && Array.isArray(value.steps),
);

/** A trace as text, one numbered line a step. Long values are cut. */
export function formatTrace(trace: Trace): string {
  aTrace(trace, 'trace');
  return trace.steps.map((step, index) => `${String(index + 1).padStart(3)}. ${lineOf(step)}`).join('\n');
}

function lineOf({ type, ...fields }: TraceStep): string {
  // As JSON, so that a model's or a tool's text cannot pass for a line of the trace.
  return [
    type,
    ...Object.entries(fields).map(([key, value]) => `${key}=${excerpt(String(JSON.stringify(value)), 500)}`),
  ].join(' ');
}
