import { copy, type Fields } from '../internal/json.js';
import { concerns, doneOf, errorOf, hears, type RuleEvent } from './events.js';
import { allows } from './judge.js';
import type { Rule } from './rule.js';
import { fingerprintOf, type RuleState } from './state.js';
import { step } from './step.js';

/** The work doubles with each call, or worse. Past this many points of progress, a call simply waits its turn. */
const MAX_POINTS = 256;

/** A call that has no result yet. It has no `args` if they may still change. */
export interface OpenCall {
  name: string;
  args?: Fields;
}

/** How far a call has come. */
type Progress = 'waiting' | 'started' | 'done' | 'error';

/**
 * Whether a call may run beside others that have no result yet, because their order cannot matter to the rule.
 * That is so if, however their starts and ends interleave and whichever of them fail or never start, each is allowed,
 * and the same events lead to the same state. A rule that reads what is not known yet, such as an output, says no.
 */
export function mayOverlap(rule: Rule, state: RuleState, call: OpenCall, others: readonly OpenCall[]): boolean {
  const calls = [call, ...others].filter(({ name }) => concerns(rule, name));
  if (calls[0] !== call || calls.length === 1) return true;

  let hasPeeked = false;
  const eventOf = (type: string, { name, args }: OpenCall): RuleEvent => ({
    type,
    get args() {
      hasPeeked ||= args === undefined;
      return copy(args ?? {});
    },
    get output() {
      hasPeeked ||= type !== name;
      return undefined;
    },
  });

  const origin = calls.map((): Progress => 'waiting');
  // A Map's iterator visits what is added on the way.
  const points = new Map([[origin.join(), { progress: origin, state, print: fingerprintOf(state) }]]);
  for (const point of points.values()) {
    for (const [index, each] of calls.entries()) {
      const from = point.progress[index] as Progress;
      if (from === 'waiting' && !allows(rule, point.state, eventOf(each.name, each))) return false;
      for (const [to, type] of movesOf(rule, each.name, from)) {
        const progress = point.progress.with(index, to);
        const next = step(rule, point.state, eventOf(type, each)).state;
        const print = next === point.state ? point.print : fingerprintOf(next);
        const known = points.get(progress.join());
        if (known && known.print !== print) return false;
        if (!known) points.set(progress.join(), { progress, state: next, print });
      }
      if (hasPeeked || points.size > MAX_POINTS) return false;
    }
  }
  return true;
}

/** Where a call can go next, and by which event. What the rule does not hear makes no difference, and is skipped. */
function movesOf(rule: Rule, tool: string, from: Progress): [Progress, string][] {
  if (from === 'done' || from === 'error') return [];
  if (from === 'waiting' && hears(rule, tool)) return [['started', tool]];
  const ends: [Progress, string][] = [
    ['done', doneOf(tool)],
    ['error', errorOf(tool)],
  ];
  return ends.filter(([, type]) => hears(rule, type));
}
