// The loop lets calls overlap only where no rule can tell, so overlapping adds no position. But a claim holds nothing
// back, and it can tell. These are the ways of overlapping that leave a claim otherwise than one call at a time does.

import { memoized } from '../../internal/memoized.js';
import { concerns, type RuleEvent } from '../../rules/events.js';
import { mayOverlap } from '../../rules/overlap.js';
import type { Graph, Position } from './graph.js';
import type { CallMove, OverlapMove } from './moves.js';
import { claimAfter, type RuleNode } from './rule-node.js';

/** One sample's moves, of which the first is the one in which it returns. */
type Endings = [CallMove, ...CallMove[]];

/** Calls that start together, with the longer batches that begin with them. */
interface Batch {
  calls: Endings[];
  plays: OverlapMove[];
  longer: Batch[];
  /** Whether a rule in a given state lets the last call start beside the others. */
  permits: (node: RuleNode) => boolean;
}

/** Gives a function that lists the overlaps which the rules permit in a position and which matter to a claim. */
export function overlapsIn(graph: Graph): (position: Position, claim: RuleNode) => Generator<[OverlapMove, Position]> {
  const { moves, samples, settings, subject } = graph;
  const indexes = new Map(moves.map((move, index) => [move, index]));
  const after = (position: Position, call: CallMove): Position | undefined =>
    graph.targetsOf(position)[indexes.get(call) as number];

  const batchesOf = memoized((claim: RuleNode): Batch[] => {
    const choices = samples
      .filter(({ name }) => concerns(claim.rule, name))
      .map((sample) => moves.filter((move) => move.type === 'call' && move.sample === sample) as Endings);
    const grow = (before: Endings[]): Batch[] =>
      choices.flatMap((choice) => {
        const calls = [...before, choice];
        const plays = telling(claim, playsOf(calls, subject.bounds.toolConcurrency));
        const longer = calls.length < settings.maxAtOnce ? grow(calls) : [];
        if (plays.length + longer.length === 0) return [];
        return { calls, plays, longer, permits: memoized((node: RuleNode) => mayJoin(node, calls)) };
      });
    return grow([]);
  });

  function mayJoin({ rule, state }: RuleNode, calls: Endings[]): boolean {
    const open = calls.map(([{ sample }]) => (subject.hooks.beforeTool ? { name: sample.name } : sample));
    return mayOverlap(rule, state, open.at(-1) as (typeof open)[number], open.slice(0, -1));
  }

  /** Each comes with the position that it leads to. */
  function* permitted(position: Position, batches: Batch[]): Generator<[OverlapMove, Position]> {
    for (const { calls, plays, longer, permits } of batches) {
      if (!after(position, (calls.at(-1) as Endings)[0])) continue;
      if (calls.length > 1 && !position.nodes.every(permits)) continue;
      for (const play of plays) yield [play, play.calls.reduce((at, call) => after(at, call) as Position, position)];
      yield* permitted(position, longer);
    }
  }
  return (position, claim) => permitted(position, batchesOf(claim));
}

/** One play for each way in which the calls can end and each state that the claim can then be in. */
function telling(claim: RuleNode, plays: Iterable<OverlapMove>): OverlapMove[] {
  const kept = new Map<string, OverlapMove>();
  for (const play of plays) {
    const reached = claimAfter(claim, play.events);
    const inTurn = play.calls.flatMap(({ events }) => events);
    if (reached === claimAfter(claim, inTurn)) continue;
    const key = `${reached?.id} ${play.calls.map(({ ending }) => ending).join()}`;
    if (!kept.has(key)) kept.set(key, play);
  }
  return [...kept.values()];
}

/** Calls start in order while there is room, and end in any order and any way. A crash ends all that are running. */
function playsOf(batch: Endings[], room: number): Generator<OverlapMove> {
  function* go(
    calls: CallMove[],
    running: number[],
    order: number[],
    events: RuleEvent[],
    hasCrashed = false,
  ): Generator<OverlapMove> {
    const next = hasCrashed ? undefined : batch[calls.length]?.[0];
    if (next && running.length < room) {
      return yield* go([...calls, next], [...running, calls.length], order, [...events, next.events[0]]);
    }
    if (running.length === 0 && calls.length === batch.length) yield { type: 'overlap', calls, order, events };
    for (const [place, index] of running.entries()) {
      for (const call of batch[index] as Endings) {
        const crashes = call.ending === 'crashes';
        if (crashes ? place > 0 : hasCrashed) continue;
        const picks = crashes || running.length === 1 ? order : [...order, place];
        yield* go(calls.with(index, call), running.toSpliced(place, 1), picks, [...events, call.events[1]], crashes);
      }
    }
  }
  return go([], [], [], []);
}
