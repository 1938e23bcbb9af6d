import type { CallbackActorLogic, EventObject, PromiseActorLogic } from 'xstate';
import type { Job } from '../domain/job.js';
import type { RunResult } from '../domain/outcome.js';
import type { Grant, PendingRequest, readApproval, Suspension } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { ToolCall } from '../guards/guardrails.js';
import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { Consultation, RuleDenial, Ruling, Standing } from '../rules/consult.js';
import type { Message, ToolChoice, ToolDeclaration } from '../transcript/message.js';
import type { Prompt } from '../transcript/prompt.js';
import type { ModelReply, Usage } from '../transcript/reply.js';
import type { Judgement, Verdict } from '../verifiers/verifier.js';
import type { SavedRun } from './saving/to-checkpoint.js';
import type { Member } from './team/context.js';

/** The input of the `callModel` actor. */
export interface CallModelInput {
  messages: Message[];
  tools: ToolDeclaration[];
  model: string;
  /** Counted from 0. */
  turn: number;
  stream: boolean;
  /** The calls of this run whose result is an error. */
  failedCallIds: string[];
  /** Set only by `beforeLLM`. */
  toolChoice?: ToolChoice;
  /** The place in `options.fallbacks` of the one that takes the call, if one does. `model` is then its model. */
  fallback?: number;
  /** There is a `maxCost`, so a model with no price must not be called. */
  needsPrice?: boolean;
  /** Set if the call is no turn of the run, but writes a summary for compaction. */
  purpose?: 'summary';
}

/** Its messages are those to summarise. */
export interface SummarizeInput extends CallModelInput {
  /** How long the summary should be. */
  maxChars: number;
  /** How much of the messages one model call can take. */
  maxMaterialChars: number;
}

export interface SummarizeOutput {
  summary: string;
  usage?: Usage;
  model?: string;
}

/** The output of the `callModel` actor. To have the chart retry, reject with a retryable `ModelError`. */
export interface CallModelOutput extends ModelReply {
  /** The text has been emitted as deltas. Otherwise the chart emits it whole. */
  streamed?: boolean;
  /** The deltas do not add up to the reply, so the chart has them discarded, and emits it whole. */
  restated?: boolean;
  /** The text is a call of a tool, written out where a real call was due. The chart asks again. */
  isCallAsText?: boolean;
  /** The model that was called, where the agent has `fallbacks` or `prices`; the input's by default. */
  model?: string;
}

/** The input of the `runTool` actor: a call that is valid, and that every guardrail allowed. */
export interface RunToolInput extends ToolCall {
  /** Names the call across resumes. */
  callKey: string;
  /** The requests of this call that were answered with `ok`, oldest first. */
  grants?: Grant[];
  /** Where the agent's rules stand, if it has any. */
  standings?: Standing[];
}

/** The output of the `runTool` actor: a result, or `pending(...)`. A rejection becomes an error result. */
export type RunToolOutput = FinishedCall | (Suspension & Pick<FinishedCall, 'args'>);

export interface FinishedCall extends ToolResult {
  /** The arguments that the tool got, if `beforeTool` changed them. */
  args?: Fields;
  /** The tool itself did not run, so the call does not count against `maxToolCalls`. */
  skipped?: boolean;
  /** A rule denied the arguments that `beforeTool` gave. */
  denial?: RuleDenial;
  /** A hook failed, which ends the run. */
  fault?: HookFault;
}

export type RunMemberInput = RunToolInput & { member: Member };
export type RunMemberOutput = RunToolOutput | { paused: PausedMember };

export interface PausedMember {
  checkpoint: SavedRun;
  requests: PendingRequest[];
  /** The ids of the answers that it was resumed with. */
  taken: string[];
}

export type HookFault = Fault & { hook: string };

/** The input of the `verify` actor. */
export type VerifyInput = RunResult & {
  /** The sign-offs of this reply that were granted, oldest first. */
  grants?: Grant[];
};

/** The output of the `verify` actor. One that asks for a sign-off has a `Judgement` as its output. */
export type VerifyOutput = Verdict;

/** Marks the loop's own `verify` actor, which checks nothing if the spec has no verifier. A provided one always may. */
export const OWN_VERIFY: unique symbol = Symbol('loopchart.verify');

export interface ParseOutputInput {
  text: string;
  /** The run had finished before it was restored, so a schema that throws must not fail it. */
  hadEnded?: boolean;
}

export type ParsedOutput = { value: unknown } | { problem: string };

export interface JudgeCallInput {
  /** The guardrail's place in the spec. */
  index: number;
  call: ToolCall;
}

/** With no reason, there is no denial. */
export interface Denial {
  reason?: string;
}

/** `read` is the length of the log, which may have grown by the time that the ruling comes. */
export type ConsultRulesInput = Consultation & { read: number };
export type ConsultRulesOutput = Ruling & { read: number };

export type ValidateCallsInput = {
  id: string;
  name: string;
  args: Fields;
  /** What is wrong with the arguments' text, which their value no longer shows. */
  problem?: string;
  /** The arguments that people were shown when they agreed to this call. */
  shown?: Fields[];
}[];

export type Validation = { id: string } & (
  | {
      args: Fields;
      needsApproval?: ReturnType<typeof readApproval>;
      /** The schema no longer gives any arguments that were shown, so earlier answers are void. */
      hasChanged?: boolean;
    }
  | { problem: string }
);

/** All I/O of a run. */
export type LoopActors = {
  callModel: PromiseActorLogic<CallModelOutput, CallModelInput>;
  summarize: PromiseActorLogic<SummarizeOutput, SummarizeInput>;
  validateCalls: PromiseActorLogic<Validation[], ValidateCallsInput>;
  screenPrompt: PromiseActorLogic<Denial, Prompt>;
  judgeCall: PromiseActorLogic<Denial, JudgeCallInput>;
  parseOutput: PromiseActorLogic<ParsedOutput, ParseOutputInput>;
  runTool: PromiseActorLogic<RunToolOutput, RunToolInput>;
  consultRules: PromiseActorLogic<ConsultRulesOutput, ConsultRulesInput>;
  runMember: PromiseActorLogic<RunMemberOutput, RunMemberInput>;
  superviseJobs: CallbackActorLogic<{ type: 'startJob'; job: Job }>;
  runJob: PromiseActorLogic<Required<Job>, Job>;
  verify: PromiseActorLogic<Judgement, VerifyInput>;
  journal: CallbackActorLogic<EventObject>;
  waitFor: CallbackActorLogic<EventObject>;
};
