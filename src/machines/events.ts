import type { OutputFrom } from 'xstate';
import type { Job } from '../domain/job.js';
import type { Outcome } from '../domain/outcome.js';
import type { Answer, PendingRequest } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { Opaque } from '../internal/opaque.js';
import type { RuleChange } from '../rules/consult.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Message } from '../transcript/message.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Delta, Usage } from '../transcript/reply.js';
import type { RunContext } from '../transcript/run.js';
import type { Compaction } from '../transcript/view.js';
import type { Judgement, Verdict } from '../verifiers/verifier.js';
import type { CallModelOutput, LoopActors, RunMemberOutput } from './actor-types.js';
import type { Budget } from './budgets/context.js';
import type { Provisions } from './scope.js';
import type { StateName } from './state-path.js';

/** What one run is given. The `run` event and the machine's `input` both take these fields. */
export interface RunInput {
  prompt: Prompt;
  /** The model for this run alone. */
  model?: string;
  /** An earlier `result.messages`, to continue that conversation. */
  history?: readonly Message[];
  /** The run's name; a random one by default. */
  runId?: string;
  /** Whether this run's model calls stream; the `stream` option by default. */
  stream?: boolean;
  /** The `context` for this run alone. */
  context?: RunContext;
}

/** What continues a run. */
export interface ResumeInput {
  checkpoint: Checkpoint;
  /** Answers to some or all of its requests. The others stay pending. */
  answers?: readonly Answer[];
  /** Goes on with a run that ended on a model failure, a cancel or a spent budget. Any other ending stays. */
  retry?: boolean;
  /** With `retry`, replaces these bounds for the rest of the run. What was spent still counts. */
  budget?: Budget;
}

/** The machine's `input`. With a prompt or a checkpoint it starts at once; without one it waits for `run`. */
export type LoopInput = Partial<RunInput> & Partial<ResumeInput>;

/** What a host adds to it. A restored run may reach its outcome as it starts, so a cancel that is due comes along. */
export type StartInput = LoopInput & { isCancelled?: boolean; provisions?: Opaque<Partial<Provisions>> };

/** The events that the machine takes. */
export type LoopCommand =
  | ({ type: 'run' } & RunInput)
  | { type: 'cancel' }
  | { type: 'answer'; answer: Answer }
  | { type: 'message'; prompt: Prompt; id?: string };

/** Those, and the events that the machine sends itself or gets from its children. */
export type MachineEvent =
  | LoopCommand
  | { type: 'xstate.init'; input?: StartInput }
  | { type: 'restored' }
  | { type: 'deadline' }
  | { type: 'deltas'; deltas: Delta[] }
  | Ended<'callModel', CallModelOutput | undefined>
  | Ended<'tool.*', RunMemberOutput | undefined>
  | Ended<'verify', Judgement | undefined>
  | Ended<'job', Required<Job>>
  | { [Id in PrivateActor]: Ended<Id, OutputFrom<LoopActors[Id]>> }[PrivateActor]
  | { type: 'objection'; reason: string }
  | { type: 'startJob'; job: Job }
  | { type: 'memberSpent'; usage: Usage; agent: string; model?: string }
  | { type: 'expiry'; at: number }
  | { type: 'waitForFailed'; id: string; error: Fault }
  | { type: 'saved'; revision: number; seq: number }
  | { type: 'saveFailed'; error: Fault };

type PrivateActor = 'summarize' | 'validateCalls' | 'screenPrompt' | 'judgeCall' | 'parseOutput' | 'consultRules';

/** How an actor ends. One that was provided may give nothing. */
type Ended<Id extends string, Output> =
  | { type: `xstate.done.actor.${Id}`; actorId: string; output: Output }
  | { type: `xstate.error.actor.${Id}`; actorId: string; error: unknown };

/** The machine emits this, and sends it to its parent, each time that it comes to rest in `pending`. */
export interface PendingEvent {
  type: 'loop.pending';
  requests: PendingRequest[];
  checkpoint: Checkpoint;
}

/** The view was shortened, and stays so from this turn until the next such event. */
export interface CompactionEvent {
  type: 'compaction';
  turn: number;
  /** Whether a new summary was made. */
  summarized: boolean;
  /** Estimates of the view, and the window that it was fitted to. */
  tokens: { before: number; after: number; window: number };
  /** What the model now sees of the messages. Under `holdText` it has no `summary` or `todos`. */
  view: Compaction;
  /** Why a summary failed. The run goes on without it. */
  error?: Fault;
}

/** The events that the machine emits. */
export type LoopEvent<Output = unknown> =
  | { type: 'state'; state: StateName }
  | Delta
  // The text and reasoning that the current request has streamed are void.
  | { type: 'discard' }
  // With `fallbacks` or `prices`, it names the model that was called.
  | { type: 'usage'; usage: Usage; total: Usage; turn: number; agent?: string; model?: string }
  | { type: 'retry'; retry: number; delayMs: number; error: Fault }
  // The model `from` is given up on, and the same call goes to `model`.
  | { type: 'fallback'; from: string; model: string; error: Fault }
  | { type: 'toolCall'; id: string; name: string; args: Fields; turn: number }
  // If a rule denies the call, `guardrail` and `rule` both name it.
  | { type: 'denial'; id: string; name: string; guardrail: string; reason: string; rule?: string; state?: string }
  | ({ type: 'rule' } & RuleChange)
  | ({ type: 'toolResult'; id: string; name: string; ms: number } & ToolResult)
  | ({ type: 'verdict'; attempt: number } & Verdict)
  | { type: 'jobStarted'; id: string; name: string }
  | ({ type: 'jobResult'; id: string; name: string } & ToolResult)
  // A message that was sent during the run has joined the log, and the next model call holds it.
  | { type: 'steered'; id?: string }
  | CompactionEvent
  | PendingEvent
  | { type: 'outcome'; outcome: Outcome<Output> };
