import type { AnyStateMachine } from 'xstate';
import { MEMBER, type MemberTool } from '../../actors/team.js';
import { Agent, type AgentSpec } from '../../agent/agent.js';
import { labelOf } from '../../guards/guardrails.js';
import { defined } from '../../internal/json.js';
import type { Bounds } from '../../machines/budgets/context.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import type { Provisions } from '../../machines/scope.js';
import { type Rule, toRules } from '../../rules/rule.js';
import { assemble, boundsOf } from '../../runtime/assemble.js';
import { buildMachine } from '../../runtime/machine.js';
import type { LoopOptions } from '../../runtime/options.js';
import { aSpec } from '../../runtime/spec.js';
import { readWholeSpec } from '../../runtime/whole-spec.js';
import type { Tool } from '../../tools/define-tool.js';
import { toJsonSchema } from '../../tools/schema.js';
import { type Toolkit, toolkitOf } from '../../tools/toolkit.js';
import type { LogEntry } from '../../transcript/log.js';
import { type AgentUnderTest, agentOf } from '../agent-under-test.js';
import { claimsAsInvariants } from '../invariants/claims.js';
import type { Invariant } from '../invariants/index.js';
import { exampleOf } from '../sample-calls.js';
import { type Ruling, watched } from '../watch-guardrails.js';
import { adopted } from './adopt.js';
import { scriptedProvider, scriptedServer } from './model.js';
import {
  scriptedCompletion,
  scriptedHooks,
  scriptedInputGuardrail,
  scriptedStore,
  scriptedTool,
  scriptedWaitFor,
} from './stand-ins.js';
import type { World } from './world.js';

/** What a world is built for. */
export interface WorldOptions extends AgentUnderTest {
  real?: readonly string[];
  provide?: Parameters<LoopMachine['provide']>[0];
  /** These win over the agent's spec too, which `options` do not. */
  overrides?: LoopOptions;
  /** The model is a provider, and no server. */
  skipsWire?: boolean;
  /** The chart takes team members for tools. */
  hidesMembers?: boolean;
  /** The place of the one guardrail to keep. */
  onlyGuardrail?: number;
  onRuling?: (ruling: Ruling) => void;
  branch?: Provisions['branch'];
  /** What was said before the run, for its claims to hear. */
  past?: readonly LogEntry[];
}

/** An agent's spec, options and tools as its user gave them, and its machine with each of them scripted. */
export interface Subject {
  spec: AgentSpec;
  options: LoopOptions;
  toolkit: Toolkit;
  bounds: Bounds;
  hooks: NonNullable<LoopOptions['hooks']>;
  machine: LoopMachine;
  model: string;
  /** Their labels. */
  guardrails: string[];
  rules: Rule[];
  /** The user's own, and then the claims. */
  invariants: Invariant[];
  prompt: string;
  /** The final replies to choose from. */
  texts: readonly [string, ...string[]];
}

/** Honours all of the spec, as `createLoopMachine` does. */
export async function buildSubject(given: WorldOptions, world: World): Promise<Subject> {
  const agent = await agentOf(given);
  const { name, spec } = agent;
  const { onRuling, onlyGuardrail, branch } = given;
  const server = scriptedServer(world, given.options ?? {});
  const whole = readWholeSpec(agent, { ...given.options, ...server, toolkit: given.toolkit ?? toolkitOf([]) });
  aSpec(spec, 'spec');
  const { toolkit } = whole;
  const options = { ...whole.options, ...defined({ context: given.context }), ...given.overrides };
  const { style, baseUrl, headers, fetch, requestParams, idleTimeoutMs, transport, ...apartFromServer } = options;
  const { store, waitFor, toolTimeoutMs, compaction } = options;
  const hooks = spec.hooks ?? options.hooks ?? {};

  const scriptedSpec = defined({
    ...spec,
    guardrails: spec.guardrails
      ?.map((own, index) => (onRuling ? watched(own, index, onRuling) : own))
      .filter((_, index) => index === (onlyGuardrail ?? index)),
    hooks: scriptedHooks(world, hooks),
    completion: spec.completion?.verify ? scriptedCompletion(world, spec.completion) : spec.completion,
    inputGuardrails: spec.inputGuardrails?.map((own) => scriptedInputGuardrail(world, own)),
  });
  const scriptedOptions = {
    ...(given.skipsWire ? { ...apartFromServer, provider: scriptedProvider(world) } : options),
    model:
      [options.model, spec.model].find((model) => model && model !== 'inherit') ??
      Object.keys(options.prices ?? {})[0] ??
      'scripted',
    // The scripted spec holds the hooks in force, so only those that the user's own spec shadows are warned of.
    hooks: spec.hooks && options.hooks,
    store: store && scriptedStore(world, store),
    waitFor: waitFor && scriptedWaitFor(world, waitFor),
    // The scripted model writes every summary.
    compaction:
      typeof compaction === 'object' && compaction.summarize ? { ...compaction, summarize: undefined } : compaction,
    toolTimeoutMs: undefined,
    onMetric: undefined,
    telemetry: undefined,
  };
  const tools = toolkit.tools().map((tool) => scriptedTool(world, tool, toolTimeoutMs));
  const scriptedTools = toolkitOf(given.hidesMembers ? tools.map(asPlainTool) : tools);
  const { policy, ...provisions } = assemble(new Agent(name, scriptedSpec), scriptedOptions, scriptedTools);
  const now = (): number => world.clock.now;
  const machine: AnyStateMachine = buildMachine({ ...provisions, branch, policy: { ...policy, now } });
  const [text = madeUpText(spec), ...texts] = given.texts ?? [];
  return {
    spec,
    options,
    toolkit,
    bounds: boundsOf(spec, options),
    hooks,
    machine: adopted(given.provide ? machine.provide(given.provide) : machine, world),
    model: scriptedOptions.model,
    guardrails: (spec.guardrails ?? []).map(labelOf),
    rules: toRules(spec.rules ?? []),
    invariants: [...(given.invariants ?? []), ...claimsAsInvariants(given.claims, toolkit, given.past)],
    prompt: given.prompt ?? 'A scripted prompt.',
    texts: [text, ...texts],
  };
}

/** A team member's tool, as one that the chart takes for any other. */
function asPlainTool(tool: Tool): Tool {
  const { [MEMBER]: _, ...plain } = tool as MemberTool;
  return plain;
}

function madeUpText({ output }: AgentSpec): string {
  return output ? JSON.stringify(exampleOf(toJsonSchema(output, 'spec.output'))) : 'Done.';
}
