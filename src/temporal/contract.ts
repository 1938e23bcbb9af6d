import type { Outcome } from '../domain/outcome.js';
import type { PendingRequest } from '../domain/pending.js';
import type { Fields } from '../internal/json.js';
import type { CallModelInput, RunToolInput, ValidateCallsInput, Validation } from '../machines/actor-types.js';
import type { RunInput } from '../machines/events.js';
import type { Policy } from '../machines/policy.js';
import type { Message } from '../transcript/message.js';
import type { Usage } from '../transcript/reply.js';

// These names are in users' workflow histories, so they never change.
export const ANSWER = 'loopchart.answer';
export const STATE = 'loopchart.state';
export const READ = 'loopchart.read';
export const PIECE = 'loopchart.piece';
export const ANY_DENIAL = 'loopchart.any-denial';

export type Step = 'describe' | 'callModel' | 'validateCalls' | 'runTool' | 'verify';

export function activityName(agent: string, step: Step): string {
  return `loopchart.${agent}.${step}`;
}

/** What a workflow is started with. */
export interface LoopWorkflowInput extends Omit<RunInput, 'stream'> {
  /** The name of an agent whose `loopActivities` the workers have. */
  agent: string;
  /** How soon a dead worker is noticed, and how soon a cancel reaches a tool; 10000 by default. */
  heartbeatTimeoutMs?: number;
}

/** What `loopWorkflow` returns. An outcome may be too large for a payload, so `outcomeOf` fetches the whole. */
export type LoopWorkflowResult = Pick<
  Outcome,
  'status' | 'cause' | 'stoppedBy' | 'text' | 'attempts' | 'turns' | 'runId'
>;

/** Where a workflow's run stands. */
export interface LoopWorkflowState {
  /** Such as `running.callingTools`. */
  state: string;
  turns: number;
  attempts: number;
  usage: Usage;
  requests: PendingRequest[];
}

/** The state in one payload, however large its requests: they are left out, to be read by these keys. */
export type BriefState = LoopWorkflowState & { requestKeys?: string[] };

/** JSON text on its way between a workflow and an activity: whole if it is short, and otherwise by its key. */
export type Parcel = { text: string } | { key: string };

/** Longer texts would make the history grow faster than the run. */
export const INLINE_CHARS = 2 ** 15;
/** Escaped twice and in UTF-8, a slice of this length still fits a payload of 2 MiB. */
export const SLICE_CHARS = 2 ** 18;

export const OUTCOME_KEY = 'outcome';
export const REQUEST_KEY = 'request:';
export const TRANSCRIPT_KEY = 'transcript:';

/** Reads a text that a workflow holds, a slice at a time. */
export async function readWhole(read: (offset: number) => Promise<string>): Promise<string> {
  let text = '';
  for (;;) {
    const slice = await read(text.length);
    text += slice;
    if (slice.length < SLICE_CHARS) return text;
  }
}

export type DescribeStep = RunInput & Pick<Description, 'ownRunId'>;

/** The policy as data, as it was when the run began. */
export type Description = Pick<Policy, 'systemPrompt' | 'model' | 'bounds' | 'idempotentTools'> & {
  /** Their names. Guardrails run in activities, and a workflow needs these only to replay older histories. */
  guardrails: string[];
  /** An id that no other loop has. It comes back from the activity so that the history keeps it. Older ones have none. */
  ownRunId?: string;
};

/** The part of the transcript that is new since the request before. */
export interface ModelStep extends Pick<CallModelInput, 'model' | 'turn'> {
  /** Which of the execution's loops this is, counted from 0. */
  loop?: number;
  from: number;
  added: TranscriptPart;
}

export interface TranscriptPart {
  messages: Message[];
  failedCallIds: string[];
}

export interface ValidateStep {
  calls: ValidateCallsInput;
  turn: number;
}

export type Judged = Validation & {
  denial?: { index: number; reason: string };
  /** The model's own arguments, if the schema made of them something that JSON cannot hold. */
  original?: Fields;
  /** Names the worker that allowed the call. */
  vettedBy?: string;
};

export type ToolStep = RunToolInput &
  Pick<Judged, 'original' | 'vettedBy'> & {
    /** The model's own arguments, or `same` if validation left them as they were. Older histories have neither. */
    written?: Fields | 'same';
  };

/** A step's own failure is data, for the chart to judge. Temporal retries only what a lost worker interrupted. */
export type Settled = { value: unknown } | { failure: unknown };
