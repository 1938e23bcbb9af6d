import type { OnMetric } from '../actors/metrics.js';
import { type Reach, reachOf } from '../actors/team.js';
import { aFunction, anObject, type Check, listOf, shape } from '../internal/check.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { copy, defined } from '../internal/json.js';
import { requirePrices } from '../machines/budgets/prices.js';
import { checkDefinition, type Tool } from '../tools/define-tool.js';
import { BUILTINS, compiled, type Toolkit, toolkitOf } from '../tools/toolkit.js';
import type { Run } from '../transcript/run.js';
import { type Assembly, assemble, aToolkit } from './assemble.js';
import type { LoopOptions } from './options.js';
import { type AgentDefinition, anAgent } from './spec.js';
import { TASK, taskTool } from './task-tool.js';

/** A loop's options, and the toolkit in which `uses.tools` looks names up. */
export interface AgentOptions<With = { run?: Run }> extends LoopOptions<With> {
  /** The tools that names in the spec's `uses.tools` refer to. Without `uses.tools`, the agent gets them all. */
  toolkit?: Toolkit;
}

/** What a `Loop` needs in order to honour all of a spec. */
export interface WholeSpec {
  options: LoopOptions;
  toolkit: Toolkit;
}

const aToolOrName: Check = (value, path) => {
  if (typeof value !== 'string') checkDefinition(value, path);
};

/** Assembles an agent with all of its spec in force. */
export function assembleWhole(agent: AgentDefinition, given: AgentOptions, checked?: Set<AgentDefinition>): Assembly {
  const { options, toolkit } = readWholeSpec(agent, given, checked);
  return assemble(agent, options, toolkit);
}

/** Turns the spec's `uses.tools`, `team`, `waitFor` and `onMetric` into options and tools. It checks the whole team. */
export function readWholeSpec(
  agent: AgentDefinition,
  given: AgentOptions,
  checked = new Set<AgentDefinition>(),
): WholeSpec {
  anAgent(agent, 'agent');
  anObject(agent.spec, 'spec');
  anObject(given, 'options');
  const { uses = {}, team = [], waitFor, onMetric } = agent.spec;
  shape({ tools: listOf(aToolOrName) })(uses, 'spec.uses');
  listOf(anAgent)(team, 'spec.team');
  if (onMetric !== undefined) aFunction(onMetric, 'spec.onMetric');
  const { toolkit = toolkitOf(BUILTINS), ...options } = given;
  aToolkit(toolkit, 'options.toolkit');

  checked.add(agent);
  for (const member of team) if (!checked.has(member)) assembleWhole(member, memberOptions(given), checked);
  if (agent.spec.budget?.maxCost !== undefined) requirePrices(modelsOf(team), options.prices);
  const listener = both(options.onMetric, onMetric);
  return {
    options: defined({ ...options, waitFor: options.waitFor ?? waitFor, onMetric: listener }),
    toolkit: toolkitOf([...toolsOf(agent, toolkit), ...teamTools(team, { ...given, onMetric: listener })]),
  };
}

/** A team's members at any depth, each once. A team may hold its own lead. */
function everyoneIn(team: readonly AgentDefinition[]): AgentDefinition[] {
  const all = new Set(team);
  for (const { spec } of all) for (const member of spec.team ?? []) all.add(member);
  return [...all];
}

function modelsOf(team: readonly AgentDefinition[]): string[] {
  return everyoneIn(team).flatMap(({ spec: { model = 'inherit' } }) => (model === 'inherit' ? [] : model));
}

function teamTools(team: readonly AgentDefinition[], given: AgentOptions): Tool[] {
  if (team.length === 0) return [];
  const shared = memberOptions(given);
  const assembled = (member: AgentDefinition) => ({
    ...assembleWhole(member, shared),
    spec: member.spec,
    sharesActors: true,
  });
  return [taskTool(team, assembled, () => reachOfTeam(team, given.toolkit ?? toolkitOf(BUILTINS)))];
}

/** Read off the specs, since a team may lead back to its lead, and assembling it would then have no end. */
function reachOfTeam(team: readonly AgentDefinition[], toolkit: Toolkit): Reach {
  return everyoneIn(team).flatMap((member) => [
    ...reachOf(member.name, toolsOf(member, toolkit)),
    ...(member.spec.team?.length ? [{ agent: member.name, tool: TASK }] : []),
  ]);
}

/** A member shares its lead's server, hooks and tools. Its prompt, model and turns are its own spec's to set. */
function memberOptions(given: AgentOptions): AgentOptions {
  const {
    systemPrompt: _,
    model: _model,
    maxTurns: _turns,
    store: _store,
    waitFor: _wait,
    timeoutMs: _timeout,
    context: _context,
    ...shared
  } = given;
  return shared;
}

function toolsOf({ name, spec }: AgentDefinition, toolkit: Toolkit): Tool[] {
  const used = spec.uses?.tools ?? [];
  if (used.length === 0) return toolkit.tools();
  const chosen = used.map((tool) => {
    const found = typeof tool === 'string' ? toolkit.get(tool) : compiled(tool);
    if (found) return found;
    const names = toolkit.tools().map((each) => each.name);
    throw new TypeError(
      `The agent "${name}" uses the tool "${tool as string}", but options.toolkit has only: ${names.join(', ')}.`,
    );
  });
  const builtins = toolkit
    .tools()
    .filter((tool) => BUILTINS.includes(tool) && !chosen.some((each) => each.name === tool.name));
  return [...builtins, ...new Set(chosen)];
}

function both(first: OnMetric | undefined, second: OnMetric | undefined): OnMetric | undefined {
  if (!first || !second || first === second) return first ?? second;
  return (metric) => {
    for (const listen of [first, second]) ignoreFailure(() => listen(copy(metric)));
  };
}
