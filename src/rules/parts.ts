import type { AnyStateNode, AnyTransitionDefinition, StateValue } from 'xstate';

/** What XState's built-in actions say of themselves. */
interface Action {
  type: string;
  event?: { type?: string };
  delay?: unknown;
}

/** A state and all that are inside it, each before its children. */
export function statesOf(state: AnyStateNode): AnyStateNode[] {
  return [state, ...Object.values(state.states).flatMap(statesOf)];
}

export function transitionsOf({ transitions, always = [] }: AnyStateNode): AnyTransitionDefinition[] {
  return [...transitions.values(), always].flat();
}

/** The actions of a state and its transitions. One that is given by name is looked up. */
export function actionsOf(state: AnyStateNode): Action[] {
  const written = [...state.entry, ...state.exit, ...transitionsOf(state).flatMap(({ actions }) => actions)];
  return written.flatMap((action) => {
    const found = typeof action === 'function' ? action : state.machine.implementations.actions[nameOf(action)];
    return found ? (found as unknown as Action) : [];
  });
}

/** The names of the guards that a transition needs, also inside `and`, `or` and `not`. */
export function guardsOf({ guard }: { guard?: unknown }): string[] {
  if (guard === undefined) return [];
  if (typeof guard !== 'function') return [nameOf(guard)];
  return ((guard as { guards?: unknown[] }).guards ?? []).flatMap((inner) => guardsOf({ guard: inner }));
}

function nameOf(reference: unknown): string {
  return typeof reference === 'string' ? reference : (reference as { type: string }).type;
}

/** The states that a value stands for, each before its children. */
export function activeIn(state: AnyStateNode, value: StateValue): AnyStateNode[] {
  const children = typeof value === 'string' ? { [value]: {} } : value;
  return [
    state,
    ...Object.entries(children).flatMap(([key, inner = {}]) => activeIn(state.states[key] as AnyStateNode, inner)),
  ];
}
