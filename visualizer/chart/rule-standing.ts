import { type ChartTransition, isForbidding } from '../../src/diagram/graph.js';
import { matches } from '../../src/rules/events.js';
import type { Run, Step } from '../model/run.js';
import type { Lighting } from './drawing.js';
import { countUpTo, journeyOf } from './journey.js';
import { graphFor, machineOf } from './machine.js';

/** Where a rule stands at a step of its loop, and in which of its states it has denied calls so far. */
export interface RuleStanding extends Required<Lighting> {
  /** The innermost of its active states. */
  leaves: string[];
  /** The step at the cursor is one of its denials. */
  isDenying: boolean;
}

export function standingOf(rule: Run, loop: Run, cursor: number): RuleStanding {
  const moves = rule.steps.filter(({ event }) => event !== 'xstate.stop');
  const starts = moves.map((move) => startOf(move, loop));
  const indexAt = (step: number): number => Math.max(0, countUpTo(starts, step) - 1);
  const journey = journeyOf(loop);
  const denials = journey.stepsOf(`rule ${rule.name}`).slice(0, journey.count(`rule ${rule.name}`, cursor));
  const blamed = new Map<string, number>();
  for (const step of denials) {
    for (const path of culprits(rule, moves[indexAt(step)], loop.steps[step - 1]))
      blamed.set(path, (blamed.get(path) ?? 0) + 1);
  }
  const [before, now] = [moves[indexAt(cursor) - 1], moves[indexAt(cursor)]];
  return {
    states: now?.states ?? [],
    leaves: leavesOf(now),
    isTaken: (transition) => before !== undefined && now !== undefined && led(transition, before, now, rule),
    denials: blamed,
    isDenying: denials.at(-1) === cursor,
  };
}

/** The loop reports a rule's move only once it comes to rest, which may be after a denial that the move caused. */
function startOf({ parentStep = 0 }: Step, { steps }: Run): number {
  let start = parentStep;
  while (start > 0 && !steps[start - 1]?.states.includes('running.consultingRules')) start--;
  return start;
}

/** Of parallel states, those that forbid the denied call or set it a condition. If none does, all share the blame. */
function culprits({ definition }: Run, standing: Step | undefined, vetting: Step | undefined): string[] {
  const leaves = leavesOf(standing);
  if (leaves.length < 2) return [leaves[0] ?? ''];
  const tool = vetting?.context.calls?.find(({ stage }) => stage === 'valid')?.name ?? '';
  const machine = machineOf(definition);
  const objecting = graphFor(definition)
    .transitions.filter((each) => matches(each.trigger, tool) && (each.guard || isForbidding(each)))
    .map(({ source }) => machine.getStateNodeById(source).path.join('.'));
  const found = leaves.filter((leaf) => objecting.some((path) => `${leaf}.`.startsWith(`${path}.`)));
  return found.length > 0 ? found : leaves;
}

function leavesOf(step: Step | undefined): string[] {
  return step?.states.filter((path, _, all) => !all.some((other) => other.startsWith(`${path}.`))) ?? [];
}

/** A rule is not run as an actor, so its transitions are not reported, and are told from the states that they join. */
function led({ source, target, trigger }: ChartTransition, before: Step, now: Step, { definition }: Run): boolean {
  const isIn = ({ states }: Step, id: string): boolean => {
    const { path } = machineOf(definition).getStateNodeById(id);
    return path.length === 0 || states.includes(path.join('.'));
  };
  if (target === undefined || !isIn(before, source) || isIn(before, target) || !isIn(now, target)) return false;
  return trigger === '' || matches(trigger, now.event);
}
