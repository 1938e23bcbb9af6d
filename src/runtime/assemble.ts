import { measuring } from '../actors/metrics.js';
import type { Services, Watcher } from '../actors/services.js';
import { isMemberTool, MEMBER } from '../actors/team.js';
import { isAsync, labelOf } from '../guards/guardrails.js';
import { aString, type Check, expecting, someText } from '../internal/check.js';
import { defined, toJson } from '../internal/json.js';
import type { Opaque } from '../internal/opaque.js';
import { secretsAmong } from '../internal/secrets.js';
import { warnOnce } from '../internal/warn.js';
import { transitionsFor } from '../machines/budgets/bounded.js';
import type { Bounds } from '../machines/budgets/context.js';
import { priceOf } from '../machines/budgets/prices.js';
import { type Policy, policyOf } from '../machines/policy.js';
import { gatesDone, outlineOf } from '../rules/rule.js';
import type { ToolIndex } from '../tools/execute.js';
import { toolWarnings } from '../tools/tool-warnings.js';
import { declare } from '../tools/toolkit.js';
import type { RunContext } from '../transcript/run.js';
import { readCompaction } from './compaction.js';
import { connect } from './connect.js';
import { connectFallbacks } from './fallbacks.js';
import { type LoopOptions, someOptions } from './options.js';
import { compileOutput } from './output.js';
import { rulebookOf } from './rulebook.js';
import { type AgentDefinition, aCompletion, anAgent, aSpec, type Spec } from './spec.js';

/** An agent with its options and tools, ready to run: the chart gets the policy, and the actors the services. */
export interface Assembly {
  policy: Policy;
  services: Services;
  context?: RunContext;
}

const NO_TOOLS: ToolIndex = { tools: () => [], get: () => undefined };

export const aToolkit: Check = expecting('what `await createToolkit()` gives', (value) => {
  const toolkit = value as Partial<ToolIndex> | null;
  return typeof toolkit?.tools === 'function' && typeof toolkit.get === 'function';
});

/** Checks a spec and its options, and settles which of them wins. */
export function assemble(agent: AgentDefinition, options: LoopOptions, toolkit: ToolIndex = NO_TOOLS): Assembly {
  anAgent(agent, 'agent');
  const { name, spec } = agent;
  someText(name, "The agent's name");
  aSpec(spec, 'spec');
  someOptions(options, 'options');
  aToolkit(toolkit, 'toolkit');

  const { provider, carrier, limits, secrets: own } = connect(options);
  const fallbacks = connectFallbacks(options);
  const secrets = [...own, ...fallbacks.flatMap((fallback) => fallback.secrets)];
  const { onMetric, toolTimeoutMs, store, waitFor } = options;
  const { completion, guardrails = [], inputGuardrails = [] } = spec;
  // A gate with nothing in it would pass anything.
  if (completion && !gatesItself(spec)) aCompletion(completion, 'spec.completion');
  const output = spec.output && compileOutput(spec.output);
  const { compaction, summarize } = readCompaction(options.compaction);
  const tools = toolkit.tools();
  const members = tools.filter(isMemberTool);
  const pollingTools = tools.filter((tool) => tool.polls).map((tool) => tool.name);
  const hooks = spec.hooks ?? options.hooks ?? {};
  const rulebook = rulebookOf(spec.rules ?? [], tools, hooks);
  const model = [options.model, spec.model, provider.model].find((each) => each !== undefined && each !== 'inherit');
  const warn = warnOnce(options.onWarning);
  for (const warning of [
    ...hookWarnings(agent, options),
    ...priceWarnings(model, spec, options),
    ...toolWarnings(tools, provider.name),
  ])
    warn(warning);

  const watchers = [
    (options.telemetry as Opaque<Watcher> | undefined)?.value ?? [],
    onMetric ? measuring(onMetric) : [],
  ].flat();

  const systemPrompt = joinedPrompt(options.systemPrompt ?? spec.soul, output?.instructions);
  const shape = {
    agent: name,
    guardrails: guardrails.map((guardrail, index) => ({
      index,
      label: labelOf(guardrail, index),
      ...(isAsync(guardrail) && { isAsync: true as const }),
    })),
    rules: rulebook?.rules.map(outlineOf) ?? [],
    isDurable: store !== undefined,
    waitsInline: waitFor !== undefined,
    hasMembers: members.length > 0,
    compacts: compaction !== undefined,
    screensInput: inputGuardrails.length > 0,
    hasOutput: output !== undefined,
    hasVerifier: completion?.verify !== undefined,
    ...(typeof systemPrompt === 'function' && { computesSoul: true as const }),
    ...(fallbacks.length > 0 && { fallbacks: options.fallbacks?.map((fallback) => fallback.model) }),
    ...(options.prices && { prices: toJson(options.prices) }),
    ...(pollingTools.length > 0 && { pollingTools }),
    ...transitionsFor(spec.budget),
  };
  return {
    context: options.context,
    policy: policyOf(shape, {
      systemPrompt,
      compaction,
      holdsText: options.holdText ?? false,
      model,
      stream: options.stream ?? false,
      accepts: provider.accepts?.bind(provider),
      carrier,
      tools: tools.map(declare),
      guardrails: [...guardrails],
      bounds: boundsOf(spec, options),
      idempotentTools: tools.filter((tool) => tool.idempotent).map((tool) => tool.name),
      memberTools: members.map((tool) => tool.name),
      memberNames: members.flatMap((tool) => tool[MEMBER].names),
      // Agents that work together may have different keys, and a tool can print any of them.
      secrets: secretsAmong([...new Set([...secrets, ...members.flatMap((tool) => tool[MEMBER].secrets)])]),
      observers: watchers.map(({ observer }) => observer),
    }),
    services: {
      provider,
      fallbacks: fallbacks.map((fallback) => fallback.provider),
      limits,
      toolkit,
      hooks,
      rulebook,
      inputGuardrails: [...inputGuardrails],
      verify: completion?.verify?.bind(completion),
      validateOutput: output?.validate,
      summarize,
      toolTimeoutMs,
      store,
      waitFor,
      wrappers: watchers.map(({ wrapper }) => wrapper),
    },
  };
}

/** Whether the spec holds a final reply to something other than a verifier. */
function gatesItself({ output, rules = [] }: Spec): boolean {
  return output !== undefined || rules.some(gatesDone);
}

function joinedPrompt(soul: Spec['soul'], instructions: string | undefined): Policy['systemPrompt'] {
  const joined = (text: string | undefined): string => [text, instructions].filter(Boolean).join('\n\n');
  if (typeof soul !== 'function') return joined(soul) || undefined;
  return (run) => {
    const text = soul(run);
    aString(text, 'What spec.soul returns');
    return joined(text);
  };
}

function hookWarnings({ name, spec }: AgentDefinition, { hooks }: LoopOptions): string[] {
  if (!spec.hooks || !hooks) return [];
  const names = ['beforeLLM', 'afterLLM', 'beforeTool', 'afterTool'] as const;
  const dropped = names.filter((hook) => hooks[hook] && hooks[hook] !== spec.hooks?.[hook]);
  if (dropped.length === 0) return [];
  return [
    `The agent "${name}" has spec.hooks, which replace options.hooks, so the options' ${dropped.join(' and ')} ` +
      'will not run for it. Put all of its hooks in one place.',
  ];
}

/** With a `maxCost` the run is refused instead. */
function priceWarnings(model: string | undefined, spec: Spec, { prices, fallbacks = [] }: LoopOptions): string[] {
  if (!prices || spec.budget?.maxCost !== undefined) return [];
  return [model ?? 'inherit', ...fallbacks.map((fallback) => fallback.model)]
    .filter((name) => name !== 'inherit' && !priceOf(name, prices))
    .map((name) => `options.prices has no price for the model "${name}", so usage.cost leaves its calls out.`);
}

export function boundsOf(spec: Spec, options: LoopOptions): Bounds {
  const { budget = {}, completion } = spec;
  return defined({
    maxAttempts: completion?.maxAttempts ?? (gatesItself(spec) ? 3 : 1),
    maxTurns: options.maxTurns ?? budget.maxTurns ?? 10,
    maxTokens: budget.maxTokens,
    maxCost: budget.maxCost,
    maxRepeats: budget.maxRepeats,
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
