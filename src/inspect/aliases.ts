import type { AnyActorRef } from 'xstate';

// A member's request is also its lead's, so one tree of actors shares its aliases.
const aliasesBySystem = new WeakMap<object, Map<string, string>>();

/** What stands for an id that `redact` would change. Ids tie results and answers to calls, so they must stay distinct. */
export function aliasFor({ system }: AnyActorRef, id: string): string {
  const aliases = aliasesBySystem.get(system) ?? new Map<string, string>();
  const alias = aliases.get(id) ?? `[id ${aliases.size + 1}]`;
  aliasesBySystem.set(system, aliases.set(id, alias));
  return alias;
}

/** The id that the actor knows, for one that a viewer was shown. */
export function idBehind({ system }: AnyActorRef, shown: unknown): unknown {
  return [...(aliasesBySystem.get(system) ?? [])].find(([, alias]) => alias === shown)?.[0] ?? shown;
}
