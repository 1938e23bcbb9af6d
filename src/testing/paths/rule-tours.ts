import { takenIn } from '../coverage/rule-items.js';
import type { Sample } from '../judge-samples.js';
import { Graph, type Position } from '../prove/graph.js';
import type { Move } from '../prove/moves.js';
import { movesIn, shortestPaths } from '../prove/search.js';
import { withDefaults } from '../prove/settings.js';
import { turnOf } from '../prove/staging.js';
import type { Subject } from '../world/build.js';
import type { Turn } from '../world/turn.js';
import { type Beat, finalReply, idle, inWords, type Option, resultOf, streak } from './option.js';
import type { Profile } from './profile.js';

/** The rules' states multiply, and a context may have no end. */
export const MOST_RULE_STATES = 2000;
const FINISH = 'finish';

/** What the rules alone say of where the samples can lead, as in a proof. The real machine is then taken there. */
export interface Tours {
  /** Shortest ways to take each transition, to have each rule deny a call, to start each sample and to finish. */
  all: Move[][];
  /** A shortest way to the final reply that is verified. */
  toFinish?: Move[];
  startsSample: boolean;
  /** Every state that the samples lead to was visited. */
  isExhaustive: boolean;
}

export function toursOf(subject: Subject, samples: readonly Sample[]): Tours {
  const { rules } = subject;
  const usable = samples.filter(({ starts, deniedBy }) => starts || rules.some(({ name }) => name === deniedBy));
  // As idempotent calls, they have no move in which they crash.
  const calls = usable.map((sample) => {
    const { name, args = {} } = sample;
    return { name, args, written: { ...sample, result: resultOf(sample) }, isIdempotent: true };
  });
  const graph = new Graph(subject, calls, withDefaults({ maxStates: Infinity, maxStatesPerRule: Infinity }));
  const heard = new Set<string>();
  const goalsOf = (position: Position, move: Move, index: number): unknown[] => {
    const denier = move.type === 'call' && position.nodes.find((node) => !node.after(move.events[0]));
    if (denier) return [denier.rule];
    const taken = position.nodes.flatMap(({ rule, id, state }) => {
      // A rule takes the same transitions wherever the others stand.
      const key = `${rule.name} ${id} ${index}`;
      if (heard.has(key)) return [];
      heard.add(key);
      return takenIn(rule, move.events, state);
    });
    if (move.type === 'call') return [...taken, move.sample];
    return move.type === 'accepted' && graph.targetsOf(position)[index] ? [...taken, FINISH] : taken;
  };

  const tours = new Map<unknown, Move[]>();
  let states = 0;
  for (const path of rules.length > 0 ? shortestPaths(graph) : []) {
    if (++states > MOST_RULE_STATES) break;
    for (const [index, move] of graph.moves.entries()) {
      let tour: Move[] | undefined;
      for (const goal of goalsOf(path.position, move, index))
        if (!tours.has(goal)) tours.set(goal, (tour ??= [...movesIn(path), move]));
    }
  }
  return {
    all: [...new Set(tours.values())],
    toFinish: tours.get(FINISH),
    startsSample: calls.some((call) => tours.has(call)),
    isExhaustive: states <= MOST_RULE_STATES,
  };
}

/** Each tour, with a call a turn, and again with its calls in one reply, where they must wait for each other. */
export function touringRules(profile: Profile): Option[] {
  const { all, toFinish } = profile.tours;
  const touring = (tour: Move[], atOnce?: number): Option =>
    streak(`${tour.map(told).join(', then ')}${atOnce ? ', at once' : ''}`, beatsOf(profile, tour, atOnce), {
      branches: true,
      isProbe: tour !== toFinish || atOnce !== undefined,
    });
  const withCalls = all.filter((tour) => tour.filter(({ type }) => type === 'call').length > 1);
  return [
    ...[...new Set([...(toFinish ? [toFinish] : []), ...all])].map((tour) => touring(tour)),
    ...withCalls.map((tour) => touring(tour, tour.length)),
  ];
}

/** By default, a reply has as few calls as fit the tour into `maxTurns`. */
export function beatsOf(profile: Profile, tour: Move[], atOnce?: number): Beat[] {
  const fitting = Math.ceil(tour.length / Math.max(1, profile.bounds.maxTurns - 1));
  const size = Math.min(atOnce ?? fitting, profile.maxCallsPerReply);
  const beats: Beat[] = [];
  for (const move of tour) {
    const turn = move.type === 'message' ? idle(profile) : { ...finalReply(profile), ...turnOf(move, profile) };
    const { calls } = (beats.at(-1) ?? {}) as Turn;
    if (move.type === 'call' && calls && calls.length < size) calls.push(...(turn.calls ?? []));
    else beats.push(turn);
    if (move.type === 'message' || move.type === 'overtaken') beats.push('message');
  }
  return beats;
}

function told(move: Move): string {
  if (move.type === 'call')
    return `the model calls ${inWords(move.sample)}${move.ending === 'fails' ? ', which fails' : ''}`;
  if (move.type === 'message') return 'a message comes';
  return move.type === 'overtaken' ? 'the model answers, then a message comes' : 'the model answers';
}
