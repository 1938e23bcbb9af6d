import type { Outcome } from '../domain/outcome.js';
import type { Answer, PendingRequest } from '../domain/pending.js';
import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type {
  CallModelInput,
  ConsultRulesInput,
  RunToolInput,
  ValidateCallsInput,
  Validation,
} from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import type { RunInput } from '../machines/events.js';
import type { Policy } from '../machines/policy.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import type { RuledCall } from '../rules/events.js';
import type { LogEntry } from '../transcript/log.js';
import type { Usage } from '../transcript/reply.js';

// These names are in users' workflow histories, so they never change.
export const ANSWER = 'loopchart.answer';
export const MESSAGE = 'loopchart.message';
export const STATE = 'loopchart.state';
export const READ = 'loopchart.read';
export const PIECE = 'loopchart.piece';
export const ANY_DENIAL = 'loopchart.any-denial';
export const ONE_LOOP = 'loopchart.one-loop';

/** The chart's actors that are activities. */
export type ChartStep =
  'screenPrompt' | 'callModel' | 'summarize' | 'consultRules' | 'validateCalls' | 'runTool' | 'parseOutput' | 'verify';
export type Step = ChartStep | 'describe' | 'carryOver' | 'checkEdit' | 'checkMessage';

export function activityName(agent: string, step: Step): string {
  return `loopchart.${agent}.${step}`;
}

/** What a workflow is started with. */
export interface LoopWorkflowInput extends Omit<RunInput, 'stream' | 'context'> {
  /** The name of an agent whose `loopActivities` the workers have. */
  agent: string;
  /** How soon a dead worker is noticed, and how soon a cancel reaches a tool; 10000 by default. */
  heartbeatTimeoutMs?: number;
  /** JSON from which the worker's `contextFor` builds the run's `context`, such as a user's id. The history keeps it. */
  contextData?: unknown;
  /** `loopWorkflow` continues as new once its history has grown by this many events; 4000 by default. */
  maxHistoryEvents?: number;
}

/** What `loopWorkflow` gives its own next execution. The run itself may not fit a payload, so it is fetched. */
export interface Continuation extends Omit<LoopWorkflowInput, 'prompt' | 'history'> {
  continues: { execution: string; state: BriefState };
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
export type BriefState = LoopWorkflowState & {
  requestKeys?: string[];
  /** The run is on its way from the execution before, so its requests cannot be read by key yet. */
  isContinuing?: true;
};

/** JSON text on its way between a workflow and an activity: whole if it is short, and otherwise by its key. */
export type Parcel = { text: string } | { key: string };

/** Where a run stands as its chart asks for a step. */
export interface Place {
  /** Which of the execution's loops this is, counted from 0. */
  loop: number;
  /** The length of its log. */
  entries: number;
  /** The key of the outline that its chart was built from. */
  outline?: string;
  /** The step is a call that was interrupted under an earlier chart. To Temporal, this is its first attempt. */
  isRepeat?: boolean;
}

/** Longer texts would make the history grow faster than the run. */
export const INLINE_CHARS = 2 ** 15;
/** Escaped twice and in UTF-8, a slice of this length still fits a payload of 2 MiB. */
export const SLICE_CHARS = 2 ** 18;

export const OUTCOME_KEY = 'outcome';
export const REQUEST_KEY = 'request:';
/** Followed by the range of entries that is wanted, as in `log:4:9`. */
export const LOG_KEY = 'log:';
/** Followed by the number of entries that the reader has already. */
export const CARRIED_KEY = 'carried:';

export type DescribeStep = RunInput & Pick<LoopWorkflowInput, 'contextData'> & { ownRunId: string };

/** Of the steps that a workflow takes, and of what they carry. A change to either must go by a run's own version. */
export const HISTORY_VERSION = 2;

/** The policy as data, as it was when the run began. */
export type Description = Pick<Policy, 'systemPrompt' | 'model' | 'bounds' | 'idempotentTools'> & {
  /** The history's version. Older histories have none. */
  version?: number;
  /** Their names. Guardrails run in activities, and a workflow needs these only to replay older histories. */
  guardrails: string[];
  /** Why `soul` gave no system prompt. */
  soulFault?: Fault;
  /** An id that no other loop has. It comes back from the activity so that the history keeps it. Older ones have none. */
  ownRunId?: string;
  /** Older histories have none, until a newer worker has been asked for a step. */
  outline?: Outline;
};

/** The part of the policy that a deploy changes for a run under way. A worker serves only a chart built from its own. */
export interface Outline {
  key: string;
  policy: Pick<Policy, 'shape'> & Partial<Policy>;
}

/** What a worker needs to tell callbacks of their run. */
export interface RunRecord extends Pick<LoopWorkflowInput, 'contextData'> {
  runId: string;
  log: LogEntry[];
}

/** All that another chart needs to go on with a run, in this execution or the next. */
export interface Carried {
  description: Description;
  checkpoint: SavedRun;
  /** What a resume would begin afresh or drop. To its user this is still one run, so it keeps them. */
  unsaved: Pick<LoopContext, 'inbox' | 'retries' | 'timeoutAt' | 'fallback' | 'givenUp'>;
}

/** The worker has the tools, and derives the messages from the log. */
export type ModelStep = Omit<CallModelInput, 'messages' | 'failedCallIds' | 'tools'> & {
  /** The only tools that the rules' phase shows. */
  shown?: readonly string[];
};

/** The worker's rules follow the log themselves. */
export type RulesStep = Omit<ConsultRulesInput, 'standings' | 'events'>;

export interface EditStep extends Pick<SavedRun, 'calls' | 'signOff'> {
  answer: Answer;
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
    /** The earlier calls that share a rule with it and are at work, so that the log does not have them yet. */
    beside?: RuledCall[];
  };

/** A step's own failure is data, for the chart to judge. Temporal retries only what a lost worker interrupted. */
export type Settled = { value: unknown } | { failure: unknown } | Outdated;

/**
 * The step was not begun, because the worker has another outline, or rules that would have the call wait its turn.
 * `isRepeat` says that an earlier attempt may have been.
 */
export interface Outdated {
  outline: Outline;
  isRepeat: boolean;
}
