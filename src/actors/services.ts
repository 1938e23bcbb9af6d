import type { Answer, PendingRequest, Suspension } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { InputGuardrail } from '../guards/guardrails.js';
import type { CallModelInput, PausedMember, RunToolInput, VerifyInput } from '../machines/actor-types.js';
import type { Observer } from '../machines/policy.js';
import type { RunScope } from '../machines/scope.js';
import type { Limits } from '../providers/limits.js';
import type { Provider } from '../providers/provider.js';
import type { Rulebook } from '../rules/consult.js';
import type { Store } from '../stores/store.js';
import type { ToolIndex } from '../tools/execute.js';
import type { Checked } from '../tools/schema.js';
import type { ModelReply } from '../transcript/reply.js';
import type { Run } from '../transcript/run.js';
import type { Judgement, SpecCompletion } from '../verifiers/verifier.js';
import type { Summarize } from './compaction.js';
import type { RunHooks } from './hooks.js';

type InlineAnswer = Omit<Answer, 'id'> & { id?: string };

/** Answers a request inline. `signal` fires when the run no longer needs the answer. */
export type WaitFor = (request: PendingRequest, ctx: { signal: AbortSignal }) => InlineAnswer | Promise<InlineAnswer>;

/** What the actors act with. It is the same for each of an agent's runs. */
export interface Services {
  provider: Provider;
  /** One for each of `shape.fallbacks`. */
  fallbacks?: readonly Provider[];
  toolkit: ToolIndex;
  hooks: RunHooks;
  inputGuardrails: readonly InputGuardrail[];
  verify?: SpecCompletion['verify'];
  validateOutput?: (value: unknown) => Promise<Checked>;
  rulebook?: Rulebook;
  summarize?: Summarize;
  toolTimeoutMs?: number;
  store?: Store;
  waitFor?: WaitFor;
  limits: Limits;
  /** The first is outermost. */
  wrappers: readonly Wrapper[];
}

/** What one piece of a run's work gets beside its input, in this process or on a Temporal worker. */
export interface Step {
  scope: RunScope;
  services: Services;
  secrets: readonly string[];
  /** The run as its callbacks see it. */
  run: Run;
  /** XState aborts it when the actor's state is left, which is how a cancel reaches model calls and tools. */
  signal: AbortSignal;
}

/** The work that can be wrapped: the provider's, a tool's and the verifier's own, inside any hooks. */
export interface Work {
  model: { input: CallModelInput; output: ModelReply };
  tool: { input: RunToolInput; output: ToolResult | Suspension | { paused: PausedMember } };
  verifier: { input: VerifyInput; output: Judgement };
}

/** Code that runs around that work, as metrics and tracing do. */
export type Wrapper = {
  [Kind in keyof Work]?: (
    input: Work[Kind]['input'],
    step: Step,
    proceed: () => Promise<Work[Kind]['output']>,
  ) => Promise<Work[Kind]['output']>;
};

/** What follows runs from outside, and changes nothing. */
export interface Watcher {
  wrapper: Wrapper;
  observer: Observer;
}
