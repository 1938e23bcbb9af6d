import {
  type Arrow,
  arrowBetween,
  boxAfter,
  type Check,
  checkOf,
  type MainState,
  nameOf,
} from '../../src/diagram/lifecycle.js';
import type { Run, Step } from '../model/run.js';
import { byDefinition, definitionAt, graphFor } from './machine.js';

/** Where a step stands in the lifecycle, and the arrow that led there. */
interface Place {
  state: string;
  box: MainState;
  arrow?: Arrow['id'];
}

/** What is counted: an arrow, a visit to a detour, or a denial. */
type Mark = `arrow ${Arrow['id']}` | `state ${string}` | `${Check['kind']} ${string}` | 'sign-off';

const checksIn = byDefinition(
  (definition) => new Map(graphFor(definition).transitions.map((each) => [each.id, checkOf(each)])),
);

/** A run's way through its lifecycle. Each step is read once, so that moving the cursor costs only a search. */
export class Journey {
  readonly places: Place[] = [];
  readonly visited = new Set<string>();
  readonly #marks = new Map<Mark, number[]>();

  /** The steps that have this mark, in order. */
  stepsOf(mark: Mark): readonly number[] {
    return this.#marks.get(mark) ?? [];
  }

  count(mark: Mark, cursor: number): number {
    return countUpTo(this.stepsOf(mark), cursor);
  }

  read({ states, transitions }: Step, definition: string): void {
    const before = this.places.at(-1) ?? { state: 'idle', box: 'idle' };
    const state = states.at(-1) ?? before.state;
    const source = nameOf(transitions[0]?.split(' ')[0] ?? '');
    // A resumed run starts in `idle` again, but goes on from where it paused.
    const box = state === 'idle' || state === before.state ? before.box : boxAfter(before.box, source, state);
    const arrow = box === before.box ? before.arrow : arrowBetween(before.box, box)?.id;

    if (arrow && box !== before.box) this.#mark(`arrow ${arrow}`);
    if (state !== before.state) this.#mark(state === 'pending' && box === 'verifying' ? 'sign-off' : `state ${state}`);
    for (const check of transitions.flatMap((id) => checksIn(definition).get(id) ?? []))
      this.#mark(`${check.kind} ${check.name}`);
    this.visited.add(state);
    this.places.push({ state, box, arrow });
  }

  #mark(mark: Mark): void {
    if (!this.#marks.get(mark)?.push(this.places.length)) this.#marks.set(mark, [this.places.length]);
  }
}

const journeys = new WeakMap<Run, Journey>();

export function journeyOf(run: Run): Journey {
  const journey = journeys.get(run) ?? new Journey();
  journeys.set(run, journey);
  for (const step of run.steps.slice(journey.places.length))
    journey.read(step, definitionAt(run, journey.places.length));
  return journey;
}

/** How many of these steps, which are in order, are at or before the cursor. */
export function countUpTo(steps: readonly number[], cursor: number): number {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((steps[middle] as number) <= cursor) low = middle + 1;
    else high = middle;
  }
  return low;
}
