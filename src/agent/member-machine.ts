import { createActors } from '../actors/create-actors.js';
import type { Inheritance } from '../actors/run-member.js';
import { defined } from '../internal/json.js';
import { createLoopChart, type LoopChart } from '../machines/loop.js';
import { type AgentDefinition, assemble } from './assemble.js';
import type { Equipment } from './equip.js';

/** The machine of an agent that works for another run, within what that run has left. */
export function memberMachine(agent: AgentDefinition, equipment: Equipment, inheritance: Inheritance): LoopChart {
  const { parent, tokensSpent, actors, isOuterBudgetSpent, untilOuterSaved, secrets } = inheritance;
  const { policy, bench } = assemble(agent, equipment.options, equipment.toolkit, secrets);
  const { maxTokens = Infinity, maxDepth, maxChildren, maxConcurrent } = parent.bounds;
  const bounds = defined({
    ...policy.bounds,
    maxTokens: least(policy.bounds.maxTokens, tokensSpent + Math.max(0, maxTokens - parent.usage.totalTokens)),
    maxDepth: least(agent.spec.budget?.maxDepth, maxDepth - 1) as number,
    maxChildren: least(policy.bounds.maxChildren, maxChildren),
    maxConcurrent: least(policy.bounds.maxConcurrent, maxConcurrent),
  });
  const inherited = { ...policy, bounds, isOuterBudgetSpent, model: policy.model ?? parent.model };
  return createLoopChart(inherited, createActors({ ...bench, untilOuterSaved })).provide({ actors });
}

/** The tighter of two bounds, where one that is absent does not apply. */
function least(own = Infinity, outer = Infinity): number | undefined {
  const bound = Math.min(own, outer);
  return bound < Infinity ? bound : undefined;
}
