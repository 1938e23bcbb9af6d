import type { AnyActor, AnyMachineSnapshot } from 'xstate';
import type { LoopContext } from '../machines/context.js';
import { scopeOf } from '../machines/scope.js';
import { standInActor } from '../machines/xstate-internals.js';
import type { RuleChange } from '../rules/consult.js';
import { snapshotOf } from '../rules/state.js';

/** A rule is never run as an actor, but an inspector draws only actors. So one stands for it, as its loop's child. */
interface ShownRule {
  actor: AnyActor;
  snapshot: AnyMachineSnapshot;
}

const byLoop = new WeakMap<AnyActor, Map<string, ShownRule>>();

/** The actor of the rule that has changed. There is none where the machines are in another process. */
export function ruleActorAfter(loop: AnyActor, { rule: name, value, context }: RuleChange): AnyActor | undefined {
  const { services } = scopeOf(loop.getSnapshot().context as LoopContext);
  const machine = services?.rulebook?.rules.find((rule) => rule.name === name)?.machine;
  if (!machine) return undefined;
  const rules = byLoop.get(loop) ?? new Map<string, ShownRule>();
  const snapshot = snapshotOf(machine, { value, context });
  const shown: ShownRule = rules.get(name) ?? {
    actor: standInActor(machine, name, loop, () => shown.snapshot),
    snapshot,
  };
  shown.snapshot = snapshot;
  byLoop.set(loop, rules.set(name, shown));
  return shown.actor;
}

/** Stops the rules of a loop that has ended, and gives the actors of those that were still active. */
export function stopRuleActors(loop: AnyActor): AnyActor[] {
  const active = [...(byLoop.get(loop)?.values() ?? [])].filter(({ snapshot }) => snapshot.status === 'active');
  for (const shown of active) shown.snapshot = { ...shown.snapshot, status: 'stopped' } as AnyMachineSnapshot;
  return active.map(({ actor }) => actor);
}
