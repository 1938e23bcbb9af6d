import { type ActionFunction, assertEvent, enqueueActions, type ParameterizedObject, type ProvidedActor } from 'xstate';
import { errorIn } from '../guards/stopping.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { copy } from '../internal/json.js';
import type { LoopContext } from './context.js';
import type { LoopEvent, MachineEvent } from './events.js';
import type { Observer } from './policy.js';
import { policyIn } from './scope.js';

/** What a pure update gives: the fields that change, and the events that tell of it. */
export interface Update {
  set: Partial<LoopContext>;
  emit?: LoopEvent[];
}

export const UNCHANGED: Update = { set: {} };

/** Updates that were worked out from the same context, as one. */
export function together(...updates: Update[]): Update {
  return { set: Object.assign({}, ...updates.map(({ set }) => set)), emit: updates.flatMap(({ emit = [] }) => emit) };
}

/** Updates for each item in order, on the context that the one before left. */
export function forEach<Item>(
  context: LoopContext,
  items: readonly Item[],
  update: (context: LoopContext, item: Item) => Update,
): Update {
  if (items.length === 0) return UNCHANGED;
  const set: Partial<LoopContext> = {};
  const emit: LoopEvent[] = [];
  for (const item of items) {
    const next = update({ ...context, ...set }, item);
    Object.assign(set, next.set);
    emit.push(...(next.emit ?? []));
  }
  return { set, emit };
}

/** The same for a list of different updates. */
export function inSequence(context: LoopContext, steps: readonly ((context: LoopContext) => Update)[]): Update {
  return forEach(context, steps, (before, step) => step(before));
}

type AnyParams = ParameterizedObject['params'];

export type LoopAction<Params extends AnyParams = undefined> = ActionFunction<
  LoopContext,
  MachineEvent,
  MachineEvent,
  Params,
  never,
  never,
  never,
  never,
  LoopEvent
>;

type Collect<Params extends AnyParams> = Parameters<
  typeof enqueueActions<LoopContext, MachineEvent, Params, MachineEvent, ProvidedActor, never, never, never, LoopEvent>
>[0];
export type Enqueue = Parameters<Collect<undefined>>[0]['enqueue'];

/** An action that does more than update: it starts or stops actors, or sets timers. */
export function act<Params extends AnyParams = undefined>(collect: Collect<Params>): LoopAction<Params> {
  return enqueueActions(collect) as LoopAction<Params>;
}

/** An action made of a pure update. */
export function apply<Params extends AnyParams = undefined>(
  update: (context: LoopContext, event: MachineEvent, params: Params) => Update,
): LoopAction<Params> {
  return act<Params>(({ context, event, enqueue }, params) => commit(context, update(context, event, params), enqueue));
}

/** The same, for an update that takes one type of event. */
export function applyOn<Type extends MachineEvent['type']>(
  type: Type,
  update: (context: LoopContext, event: Extract<MachineEvent, { type: Type }>) => Update,
): LoopAction {
  return apply((context, event) => {
    assertEvent(event, type);
    return update(context, event as never);
  });
}

/** The same, for an update that takes the error of whatever has failed. */
export function applyOnError(update: (context: LoopContext, error: unknown) => Update): LoopAction {
  return apply((context, event) => update(context, errorIn(event)));
}

/** Assigns an update and emits its events. Every change goes through here, so none can be left unsaved. */
export function commit(context: LoopContext, update: Update, enqueue: Enqueue): void {
  if (update === UNCHANGED) return;
  enqueue.assign(() => ({ revision: context.revision + 1, ...update.set }));
  // A listener gets a copy, so that nothing it does can change the run.
  for (const event of update.emit ?? []) announce(context, copy(event), enqueue);
}

/** Emits an event that shares nothing with the context. */
export function announce(context: LoopContext, event: LoopEvent, enqueue: Enqueue): void {
  tellObservers(context, event, enqueue);
  enqueue.emit(event);
}

export function tellObservers(context: LoopContext, event: Parameters<Observer>[0], enqueue: Enqueue): void {
  for (const observe of policyIn(context).observers)
    enqueue((after) => ignoreFailure(() => observe(event, after.context)));
}
