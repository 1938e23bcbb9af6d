import type { AnyMachineSnapshot, AnyStateMachine, AnyStateNode, StateValue } from 'xstate';
import { copy, type Fields, fieldsOf, mapLeaves, sortedJson } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { activeIn } from './parts.js';

/** Where a rule stands. It is plain JSON, and is never stored, because it follows from the log. */
export interface RuleState {
  value: StateValue;
  context: Fields;
  /** What its history states remember, as ids. */
  history?: Record<string, string[]>;
  /** Why it could not follow an event. Its true state is then unknown, so it allows nothing more. */
  fault?: string;
}

/** The state after an event, and the ids of the states with instructions that the event led into. */
export interface Move {
  state: RuleState;
  entered: string[];
}

/** What the `meta` of a rule's state may hold. */
export interface Phase {
  /** Told to the model when the state is entered. */
  instructions?: string;
  /** The only tools that are shown and allowed. */
  tools?: readonly string[];
  /** The model that works in this state. */
  model?: string;
}

export function phaseIn({ meta }: AnyStateNode): Phase {
  return fieldsOf(meta);
}

/** The context is a copy, so a rule that changes it in place cannot reach another run. */
export function snapshotOf(machine: AnyStateMachine, { value, context, history = {} }: RuleState): AnyMachineSnapshot {
  const historyValue = mapLists(history, (id) => machine.getStateNodeById(id));
  return machine.resolveState({ value, context: copy(context), historyValue });
}

/**
 * Reads the snapshots that one event led through. `stayed` are the states that were active before it, and that it did
 * not leave. It throws for a context that is not JSON.
 */
export function moveOf(snapshots: AnyMachineSnapshot[], stayed: AnyStateNode[] = []): Move {
  const actives = snapshots.map(({ machine, value }) => activeIn(machine.root, value));
  const isNew = (state: AnyStateNode): boolean => [stayed, ...actives].some((active) => !active.includes(state));
  const entered = (actives.at(-1) ?? []).filter((state) => phaseIn(state).instructions && isNew(state));

  const { value, context, historyValue } = snapshots.at(-1) as AnyMachineSnapshot;
  const state: RuleState = { value, context: mapLeaves(context, asJson) };
  if (Object.keys(historyValue).length > 0) state.history = mapLists(historyValue, ({ id }: AnyStateNode) => id);
  return { state, entered: entered.map(({ id }) => id) };
}

function asJson(leaf: unknown): unknown {
  if (leaf == null || typeof leaf === 'string' || typeof leaf === 'boolean' || Number.isFinite(leaf)) return leaf;
  const what = typeof leaf === 'object' ? `a ${leaf.constructor.name}` : describe(leaf);
  throw new TypeError(`its context holds ${what}, but must be plain JSON.`);
}

function mapLists<From, To>(lists: Record<string, From[]>, change: (item: From) => To): Record<string, To[]> {
  return Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, list.map(change)]));
}

/** Equal for states that are the same, however they were reached. */
export function fingerprintOf(state: RuleState): string {
  return sortedJson(state);
}

/** A state in words: `tested`, `review.open`, or `code.clean, docs.stale` for parallel states. */
export function nameOfState({ value }: Pick<RuleState, 'value'>): string {
  return pathsIn(value).join(', ');
}

function pathsIn(value: StateValue): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value).flatMap(([key, inner = {}]) => {
    const paths = pathsIn(inner);
    return paths.length > 0 ? paths.map((path) => `${key}.${path}`) : [key];
  });
}
