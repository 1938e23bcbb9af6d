export type { Hooks, WithRun } from './actors/hooks.js';
export type { Metric, OnMetric } from './actors/metrics.js';
export type { WaitFor } from './actors/services.js';
export { Agent, type AgentConfig, type AgentSpec, agent } from './agent/agent.js';
export * as agents from './agent/agents.js';
export { createLoopMachine } from './agent/create-loop-machine.js';
export { guardedHooks } from './agent/guarded-hooks.js';
export { harness, loopUnsupported } from './agent/harness.js';
export { Loop, type LoopStatus } from './agent/loop.js';
export { type GatedResult, runGated } from './agent/run-gated.js';
export type { ForkOptions, ResumeOptions, RunOptions } from './agent/runner.js';
export { loopUntil } from './combinators/loop-until.js';
export { loopWhile, type Middleware } from './combinators/loop-while.js';
export type { PassContext } from './combinators/pass.js';
export { backgroundJobsLoop, toolResultLoop } from './combinators/ready-loops.js';
export type { CombinatorOptions } from './combinators/run-chart.js';
export { createUntilMachine, type UntilOptions, type UntilOutput } from './combinators/until-machine.js';
export { createWhileMachine, type WhileOptions, type WhileOutput } from './combinators/while-machine.js';
export { toDefinition } from './diagram/definition.js';
export { type MermaidOptions, toMermaid } from './diagram/mermaid.js';
export {
  CAUSES,
  type Cause,
  type Outcome,
  type RunResult,
  STATUSES,
  type Status,
  type ToolCallRecord,
} from './domain/outcome.js';
export {
  type Answer,
  type Approval,
  type Grant,
  type Need,
  type PendingRequest,
  pending,
  type Suspension,
} from './domain/pending.js';
export type { ToolResult } from './domain/tool-result.js';
export {
  asyncGuardrail,
  type Guardrail,
  guardrailFor,
  type InputGuardrail,
  type ToolCall,
} from './guards/guardrails.js';
export type { Fault } from './internal/fault.js';
export type {
  CallModelInput,
  CallModelOutput,
  RunToolInput,
  RunToolOutput,
  VerifyInput,
  VerifyOutput,
} from './machines/actor-types.js';
export type { Budget } from './machines/budgets/context.js';
export type { Price, Prices } from './machines/budgets/prices.js';
export type { CompactionEvent, LoopCommand, LoopEvent, LoopInput, PendingEvent, RunInput } from './machines/events.js';
export type { LoopMachine } from './machines/loop-machine.js';
export { toCheckpoint } from './machines/saving/to-checkpoint.js';
export type { StateName } from './machines/state-path.js';
export type { Limits } from './providers/limits.js';
export { ModelError } from './providers/model-error.js';
export type { ModelRequest, Provider, ProviderContext } from './providers/provider.js';
export type { Style } from './providers/styles.js';
export type { RuleEvent } from './rules/events.js';
export { rule } from './rules/helpers.js';
export type { Phase } from './rules/state.js';
export type { CompactionOptions } from './runtime/compaction.js';
export { loadCheckpoint } from './runtime/load-checkpoint.js';
export type { Fallback, LoopOptions } from './runtime/options.js';
export type { AgentOptions } from './runtime/whole-spec.js';
export type { Checkpoint } from './stores/checkpoint.js';
export { memoryStore } from './stores/memory/memory-store.js';
export { ResumeError, type ResumeErrorCode } from './stores/resume-error.js';
export type { ListableStore, RunQuery, SearchableStore, Store, StoredRun, StoreEntry } from './stores/store.js';
export type { NumberedEvent, ThreadEvent, ThreadOutcome } from './threads/events.js';
export type { SendOptions, ThreadAnswerOptions, ThreadOptions, ThreadResumeOptions } from './threads/options.js';
export type { ThreadMessage, ThreadState } from './threads/reading.js';
export type { Thread } from './threads/thread.js';
export { ThreadError, type ThreadErrorCode } from './threads/thread-error.js';
export type { WatchOptions } from './threads/watch.js';
export { defineTool, type Tool, type ToolContext, type ToolDefinition, type TypedTool } from './tools/define-tool.js';
export { question } from './tools/question.js';
export type { Schema } from './tools/schema.js';
export { todowrite } from './tools/todowrite.js';
export { createToolkit, type Toolkit, type ToolkitOptions } from './tools/toolkit.js';
export type {
  AssistantMessage,
  ContentPart,
  Message,
  MessageToolCall,
  ToolChoice,
  ToolDeclaration,
} from './transcript/message.js';
export type { Attachment, Prompt, PromptPart } from './transcript/prompt.js';
export type { Delta, ModelReply, Usage } from './transcript/reply.js';
export type { Register, Run, RunContext } from './transcript/run.js';
export { allOf } from './verifiers/all-of.js';
export { allTodosDone } from './verifiers/all-todos-done.js';
export { matchesSchema } from './verifiers/matches-schema.js';
export type {
  Completion,
  Judgement,
  SignOffVerifier,
  Verdict,
  Verifier,
  VerifierContext,
} from './verifiers/verifier.js';
