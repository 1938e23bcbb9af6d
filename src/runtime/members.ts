import type { AnyActor } from 'xstate';
import { LOCAL_ACTORS } from '../actors/local-actors.js';
import type { MemberStart } from '../actors/team.js';
import { defined } from '../internal/json.js';
import { secretsAmong } from '../internal/secrets.js';
import { transitionsFor } from '../machines/budgets/bounded.js';
import type { LoopContext } from '../machines/context.js';
import type { Policy } from '../machines/policy.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { policyIn, scopeOf } from '../machines/scope.js';
import { machineOf, parentOf } from '../machines/xstate-internals.js';
import { NO_USAGE, rounded } from '../transcript/reply.js';
import type { Assembly } from './assemble.js';
import { sharedChart } from './machine.js';
import type { Spec } from './spec.js';
import { type Ending, startRun } from './start-run.js';

const PASSED_DOWN = ['callModel', 'runTool', 'verify'] as const;

export interface MemberAssembly extends Assembly {
  spec: Spec;
  /** Whether it gets the actors that were provided to its lead. */
  sharesActors: boolean;
}

/** Runs an agent for another run, within what that run has left. */
export function startMember(member: MemberAssembly, { input, parent, signal, onEvent }: MemberStart): Promise<Ending> {
  const lead = parentOf(parent) as AnyActor;
  const context = lead.getSnapshot().context as LoopContext;
  // The lead's own checkpoint was checked whole, with its members' inside it.
  const checked = input.checkpoint as SavedRun | undefined;
  const policy = inherited(member, context, checked?.usage);
  const { leads: above = [], threadId, context: shared } = scopeOf(context);
  const leads = [lead, ...above];

  const actors = machineOf(lead)?.implementations.actors ?? {};
  const provided = PASSED_DOWN.filter((name) => member.sharesActors && actors[name] !== LOCAL_ACTORS[name]);
  const chart = sharedChart(policy.shape);
  const machine =
    provided.length > 0
      ? chart.provide({ actors: Object.fromEntries(provided.map((name) => [name, actors[name]])) })
      : chart;
  return startRun(machine, input, {
    provisions: { policy, services: member.services, leads, checked, threadId, context: member.context ?? shared },
    parent,
    signals: [signal],
    watch: (actor) => actor.on('usage', (event) => onEvent(event, policy.shape.agent)),
  }).ending;
}

function inherited({ policy, spec }: MemberAssembly, lead: LoopContext, spent = NO_USAGE): Policy {
  const { maxTokens = Infinity, maxCost = Infinity, maxDepth, maxChildren, maxConcurrent } = lead.bounds;
  const bounds = defined({
    ...policy.bounds,
    maxTokens: least(policy.bounds.maxTokens, spent.totalTokens + Math.max(0, maxTokens - lead.usage.totalTokens)),
    maxCost: least(policy.bounds.maxCost, rounded((spent.cost ?? 0) + Math.max(0, maxCost - (lead.usage.cost ?? 0)))),
    maxDepth: least(spec.budget?.maxDepth, maxDepth - 1) as number,
    maxChildren: least(policy.bounds.maxChildren, maxChildren),
    maxConcurrent: least(policy.bounds.maxConcurrent, maxConcurrent),
  });
  const { secrets, now, shape: above } = policyIn(lead);
  const prices = above.prices && { prices: { ...above.prices, ...policy.shape.prices } };
  const shape = { ...policy.shape, ...prices, ...transitionsFor(bounds) };
  const bothSecrets = secretsAmong([...new Set([...policy.secrets, ...secrets])]);
  return { ...policy, shape, bounds, now, secrets: bothSecrets, model: policy.model ?? lead.model };
}

/** The tighter of two bounds, where one that is absent does not apply. */
function least(own = Infinity, outer = Infinity): number | undefined {
  const bound = Math.min(own, outer);
  return bound < Infinity ? bound : undefined;
}
