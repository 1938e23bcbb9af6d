import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Message } from '../transcript/message.js';
import type { Usage } from '../transcript/reply.js';
import type { PendingRequest } from './pending.js';
import type { ToolResult } from './tool-result.js';

/** Every status that an outcome can have. */
export const STATUSES = ['done', 'incomplete', 'pending', 'error'] as const;

/** The causes of an `incomplete` run. */
export const INCOMPLETE_CAUSES = [
  'completion',
  'maxTurns',
  'maxTokens',
  'maxToolCalls',
  'maxWallMs',
  'timeout',
  'outputLength',
  'contentFilter',
  'cancelled',
  'inputDenied',
  'maxCost',
  'stuck',
] as const;

/** The causes of a run that ended in `error`. */
export const ERROR_CAUSES = ['model', 'verifier', 'hook', 'store'] as const;

/** Every cause that an outcome can have. */
export const CAUSES = [...INCOMPLETE_CAUSES, 'awaitingAnswer', ...ERROR_CAUSES] as const;

/** How a run ended. */
export type Status = (typeof STATUSES)[number];
/**
 * Why a run is not `done`, for programs. It is an `IncompleteCause`, an `ErrorCause`, or the one cause of a `pending`
 * run.
 *
 * - `awaitingAnswer`: The run waits for a person to answer its requests.
 */
export type Cause = (typeof CAUSES)[number];
/**
 * Why a run ended as `incomplete`.
 *
 * - `completion`: The last attempt failed its verdict.
 * - `maxTurns`: An attempt used all of its turns.
 * - `maxTokens`: The run spent its budget of tokens.
 * - `maxToolCalls`: The model asked for more tool calls than the budget allows.
 * - `maxWallMs`: The run spent its budget of working time.
 * - `timeout`: The deadline that `timeoutMs` sets has passed.
 * - `outputLength`: The model's output limit cut a final reply off, or cut tool calls off more than `retries` times in
 *   a row.
 * - `contentFilter`: The model refused, or the provider filtered the prompt or the reply.
 * - `cancelled`: The signal was aborted, or the run was cancelled.
 * - `inputDenied`: An input guardrail denied a person's message.
 * - `maxCost`: The run's cost has reached its budget.
 * - `stuck`: The model went on repeating its calls after a warning.
 */
export type IncompleteCause = (typeof INCOMPLETE_CAUSES)[number];
/**
 * The part that failed in a run that ended in `error`.
 *
 * - `model`: A model call failed, and retrying could not help or did not. A reply that passes a limit counts too.
 * - `verifier`: The verifier threw, or returned no verdict.
 * - `hook`: A hook or `waitFor` threw, or returned something unusable, in this run or in a member's.
 * - `store`: A write to the store failed or hung, or another resume took the run over.
 */
export type ErrorCause = (typeof ERROR_CAUSES)[number];

/** A call that the model made, and its result. Denied and invalid calls are listed too, as errors. */
export interface ToolCallRecord extends Omit<ToolResult, 'parts'> {
  name: string;
  args: Fields;
}

/** The work of a run, over all of its attempts. */
export interface RunResult<Output = unknown> {
  /** The last text that the model wrote. */
  text: string;
  /** The transcript. Unless the run is pending, it can be passed to another run as `history`. */
  messages: Message[];
  /** Each call with its result. Denied and invalid calls are listed too, as errors. */
  toolCalls: ToolCallRecord[];
  /** The length of `toolCalls`. */
  toolCallCount: number;
  /** How many replies the model gave. */
  turns: number;
  usage: Usage;
  model: string;
  status: Status;
  /** What `spec.output` made of the final reply. A verifier gets it, and a `done` run keeps it. */
  output?: Output;
  /** The cause, if the status is `incomplete`. */
  limit?: IncompleteCause;
  /** The first request, if the status is `pending`. */
  pending?: PendingRequest;
}

/** How a run ended, and what it did. Checking `status` narrows the other fields. */
export type Outcome<Output = unknown> = OutcomeFields<Output> &
  (
    | ({ status: 'done'; cause?: undefined; stoppedBy?: undefined } & WithOutput<Output>)
    | { status: 'incomplete'; cause: IncompleteCause; stoppedBy: string }
    | { status: 'error'; cause: ErrorCause; stoppedBy: string; error: Fault }
    | {
        status: 'pending';
        cause: 'awaitingAnswer';
        stoppedBy: string;
        requests: PendingRequest[];
        checkpoint: Checkpoint;
      }
  );

/** An agent with no `spec.output` has none. */
type WithOutput<Output> = unknown extends Output ? unknown : { output: Output };

type OutcomeFields<Output> = {
  text: string;
  status: Status;
  /** For people. Present exactly when the status is not `done`. */
  stoppedBy?: string;
  /** For programs. Present exactly when the status is not `done`. */
  cause?: Cause;
  /** The attempts that were begun; 1 with no completion. */
  attempts: number;
  /** From a `Loop`, its turns over all runs; from a bare machine, this run's. */
  turns: number;
  runId: string;
  /** The work so far, kept on every ending. */
  result: RunResult<Output>;
  /** The parsed final reply, if the status is `done` and the spec has an `output`. */
  output?: Output;
  /** What failed, if the status is `error`. */
  error?: Fault;
  /** All that the run is waiting for, if the status is `pending`. */
  requests?: PendingRequest[];
  /** What `resume` goes on from, if the status is `pending`. */
  checkpoint?: Checkpoint;
};
