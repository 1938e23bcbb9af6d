import { STATUSES } from '../../domain/outcome.js';
import { type LoopState, mapLeafStates } from '../setup.js';

type Transition = { target?: string; guard?: unknown };
type Invocation = { onDone?: Transition | Transition[]; onError?: Transition | Transition[] };

const listOf = <Item>(items: Item | Item[] | undefined): Item[] => [items ?? []].flat() as Item[];

/**
 * Makes a chart durable. The journal writes whatever has changed, and this keeps the chart from running ahead of it:
 *
 * - No `always` transition is taken until the store has caught up. XState takes the first transition whose guard
 *   holds, so an `isSaving` in front holds the others back.
 * - An ending that an actor decides is saved before its state is entered, since a final state cannot wait.
 *
 * A state whose work can be done again after a crash opts out with the tag `repeatable`.
 */
export function waitingForStore<States extends Record<string, LoopState>>(states: States): States {
  return mapLeafStates(states, (state) => {
    if (state.tags === 'repeatable') return state;
    const always = listOf(state.always as Transition | Transition[] | undefined);
    const onceSaved = ({ target, ...rest }: Transition): Transition => {
      if (!STATUSES.some((status) => status === target)) return { target, ...rest };
      const guard = { type: 'hasSavedAs', params: { status: target } };
      if (!always.some((each) => each.target === target)) always.push({ guard, target });
      return rest;
    };
    const invoke = listOf(state.invoke as Invocation | undefined).map((invocation) => ({
      ...invocation,
      onDone: listOf(invocation.onDone).map(onceSaved),
      onError: listOf(invocation.onError).map(onceSaved),
    }));
    return always.length === 0
      ? state
      : ({ ...state, invoke, always: [{ guard: 'isSaving' }, ...always] } as unknown as LoopState);
  });
}
