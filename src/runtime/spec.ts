import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { AnyStateMachine } from 'xstate';
import { type RunHooks, someHooks } from '../actors/hooks.js';
import type { OnMetric } from '../actors/metrics.js';
import type { WaitFor } from '../actors/services.js';
import type { Approval } from '../domain/pending.js';
import type { Guardrail, InputGuardrail } from '../guards/guardrails.js';
import {
  aFunction,
  anIntegerFrom,
  anything,
  aString,
  type Check,
  exactly,
  expecting,
  listOf,
  shape,
  someText,
} from '../internal/check.js';
import { isRecord } from '../internal/json.js';
import { aBudget, type Budget } from '../machines/budgets/context.js';
import { aMachine } from '../rules/rule.js';
import type { Tool } from '../tools/define-tool.js';
import { isStandard } from '../tools/schema.js';
import type { Run } from '../transcript/run.js';
import type { SpecCompletion } from '../verifiers/verifier.js';

/** The part of an agent that a machine is built from. */
export interface AgentDefinition {
  readonly name: string;
  readonly spec: Spec;
}

/** What an agent may do. */
export interface Spec<Member = AgentDefinition, Output = unknown> {
  /** What the agent is for, in a few words. */
  does?: string;
  /** Its system prompt, or a function that makes it as each run begins. If that throws, the run ends in `error`. */
  soul?: string | ((run: Run) => string);
  /** `"inherit"` means unset. */
  model?: string;
  /** Bounds on what a run may spend, such as turns, tokens and time. */
  budget?: Budget;
  /** Policy for its tool calls. The first denial wins. */
  guardrails?: readonly Guardrail[];
  /** Policy for the order of its calls: pure machines, such as the `rule` helpers make. */
  rules?: readonly AnyStateMachine[];
  /** Policy for what people send it. A denial ends the run before the message is logged or sent. */
  inputGuardrails?: readonly InputGuardrail[];
  /** A Standard Schema or a JSON Schema that its final reply must fit. The value is the outcome's `output`. */
  output?: StandardSchemaV1<unknown, Output> | Record<string, unknown>;
  /** The gate that its work must pass to be `done`. */
  completion?: SpecCompletion<NoInfer<Output>>;
  /** These replace the hooks in the loop's options. */
  hooks?: RunHooks;
  /** Its tools, or their names in `options.toolkit`. A `Loop` ignores this; `agent.run` does not. */
  uses?: { tools?: readonly (Tool<boolean | Approval> | string)[] };
  /** The agents that its `task` tool reaches. A `Loop` ignores this; `agent.run` does not. */
  team?: readonly Member[];
  /** Answers its requests, unless the options do. A `Loop` ignores this; `agent.run` does not. */
  waitFor?: WaitFor;
  /** Gets its metrics, and its members'. A `Loop` ignores this; `agent.run` does not. */
  onMetric?: OnMetric;
}

const COMPLETION_FIELDS = { verify: aFunction, maxAttempts: anIntegerFrom(1) };

export const aCompletion: Check = exactly(COMPLETION_FIELDS);

export const aSpec: Check = shape({
  does: aString,
  soul: expecting('a string or a function', (value) => typeof value === 'string' || typeof value === 'function'),
  model: someText,
  budget: aBudget,
  guardrails: listOf(aFunction),
  rules: listOf(aMachine),
  inputGuardrails: listOf(aFunction),
  output: expecting('a Standard Schema or a JSON Schema', (value) => isRecord(value) || isStandard(value)),
  completion: shape(COMPLETION_FIELDS, ['maxAttempts']),
  hooks: someHooks,
  uses: anything,
  team: anything,
  waitFor: anything,
  onMetric: anything,
});

export const anAgent: Check = expecting(
  'what `agent(name, spec)` gives',
  (value) => typeof value === 'object' && value !== null && 'spec' in value,
);
