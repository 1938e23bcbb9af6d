import { metricsObserver } from '../actors/metrics.js';
import { isMemberTool, MEMBER } from '../actors/run-member.js';
import type { Workbench } from '../actors/workbench.js';
import { type Check, expecting, someText } from '../internal/check.js';
import { defined } from '../internal/json.js';
import { scrub, secretsAmong } from '../internal/secrets.js';
import type { Bounds } from '../machines/context.js';
import type { Policy } from '../machines/policy.js';
import type { ToolIndex } from '../tools/execute.js';
import { declare } from '../tools/toolkit.js';
import { connect } from './connect.js';
import { type LoopOptions, someOptions } from './options.js';
import { type AgentSpec, aSpec } from './spec.js';

/** The part of an agent that a machine is built from. */
export interface AgentDefinition {
  readonly name: string;
  readonly spec: AgentSpec;
}

const NO_TOOLS: ToolIndex = { tools: () => [], get: () => undefined };

export const aToolkit: Check = expecting('what `await createToolkit()` gives', (value) => {
  const toolkit = value as Partial<ToolIndex> | null;
  return typeof toolkit?.tools === 'function' && typeof toolkit.get === 'function';
});
export const anAgent: Check = expecting(
  'what `agent(name, spec)` gives',
  (value) => typeof value === 'object' && value !== null && 'spec' in value,
);

/** Checks a spec and its options, and settles which of them wins: the chart gets a policy, the actors a workbench. */
export function assemble(
  agent: AgentDefinition,
  options: LoopOptions,
  toolkit: ToolIndex = NO_TOOLS,
  outerSecrets: readonly string[] = [],
): { policy: Policy; bench: Workbench } {
  anAgent(agent, 'agent');
  const { name, spec } = agent;
  someText(name, "The agent's name");
  aSpec(spec, 'spec');
  someOptions(options, 'options');
  aToolkit(toolkit, 'toolkit');

  const { provider, carrier, limits, secrets: own } = connect(options);
  const members = toolkit.tools().filter(isMemberTool);
  // Agents that work together may have different keys, and a tool can print any of them.
  const secrets = secretsAmong([
    ...new Set([...own, ...outerSecrets, ...members.flatMap((tool) => tool[MEMBER].secrets)]),
  ]);
  const { onMetric, toolTimeoutMs, store, waitFor } = options;
  const { completion } = spec;
  return {
    policy: {
      agent: name,
      systemPrompt: options.systemPrompt ?? spec.soul,
      model: [options.model, spec.model].find((model) => model !== undefined && model !== 'inherit'),
      stream: options.stream ?? false,
      accepts: provider.accepts?.bind(provider),
      carrier,
      tools: toolkit.tools().map(declare),
      guardrails: [...(spec.guardrails ?? [])],
      bounds: boundsOf(spec, options),
      idempotentTools: toolkit
        .tools()
        .filter((tool) => tool.idempotent)
        .map((tool) => tool.name),
      memberTools: members.map((tool) => tool.name),
      memberNames: members.flatMap((tool) => tool[MEMBER].names),
      isDurable: store !== undefined,
      waitsInline: waitFor !== undefined,
      now: () => Date.now(),
      scrub: (value) => scrub(value, secrets),
      observe: onMetric && metricsObserver(onMetric),
    },
    bench: {
      provider,
      limits,
      toolkit,
      hooks: spec.hooks ?? options.hooks ?? {},
      verify: completion?.verify.bind(completion),
      onMetric,
      toolTimeoutMs,
      store,
      waitFor,
      secrets,
    },
  };
}

export function boundsOf({ budget = {}, completion }: AgentSpec, options: LoopOptions): Bounds {
  return defined({
    maxAttempts: completion?.maxAttempts ?? 1,
    maxTurns: options.maxTurns ?? budget.maxTurns ?? 10,
    maxTokens: budget.maxTokens,
    maxToolCalls: budget.maxToolCalls,
    maxWallMs: budget.maxWallMs,
    maxDepth: budget.maxDepth ?? 3,
    maxChildren: budget.maxChildren,
    maxConcurrent: budget.maxConcurrent,
    timeoutMs: options.timeoutMs,
    retries: options.retries ?? 2,
    retryBaseMs: options.retryBaseMs ?? 500,
    toolConcurrency: options.toolConcurrency ?? 16,
  });
}
