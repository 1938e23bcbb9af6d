import type { Rule } from '../../rules/rule.js';
import { checkSize, type Graph, type Position } from './graph.js';
import { A_MESSAGE, lengthOf, type Move } from './moves.js';
import { Overlaps } from './overlaps.js';
import { claimAfter, RuleNode } from './rule-node.js';

/** A way from the start, told backwards. */
export interface Path {
  position: Position;
  length: number;
  last?: { move: Move; from: Path };
}

export function movesIn(path: Path): Move[] {
  const moves: Move[] = [];
  for (let { last } = path; last; { last } = last.from) moves.push(last.move);
  return moves.reverse();
}

/** Gives paths in the order of their length. It must be given only paths longer than the one that it gave last. */
class Frontier<Item extends Path> {
  readonly #byLength: Item[][] = [];

  add(path: Item): void {
    this.#byLength[path.length] ??= [];
    this.#byLength[path.length]?.push(path);
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const paths of this.#byLength) yield* paths?.splice(0) ?? [];
  }
}

/** A shortest path to each position that can be reached, the shortest first. */
export function shortestPaths(graph: Graph): Path[] {
  const best: Path[] = [];
  const found: Path[] = [];
  const frontier = new Frontier<Path>();
  best[graph.start.id] = { position: graph.start, length: 0 };
  frontier.add(best[graph.start.id] as Path);
  for (const from of frontier) {
    if (best[from.position.id] !== from) continue;
    found.push(from);
    for (const [index, position] of graph.targetsOf(from.position).entries()) {
      const move = graph.moves[index] as Move;
      const length = from.length + lengthOf(move);
      if (!position || (best[position.id]?.length ?? Infinity) <= length) continue;
      const path = { position, length, last: { move, from } };
      best[position.id] = path;
      frontier.add(path);
    }
  }
  return found;
}

/** Of the paths to all positions, those after which no moves at all lead to an accepted reply. */
export function deadEnds(graph: Graph, paths: readonly Path[]): Path[] {
  const accepted = graph.moves.findIndex(({ type }) => type === 'accepted');
  const sources = paths.map((): Position[] => []);
  const live = new Set<Position>();
  for (const { position } of paths) {
    const targets = graph.targetsOf(position);
    if (targets[accepted]) live.add(position);
    else for (const target of new Set(targets)) if (target) sources[target.id]?.push(position);
  }
  // A Set's iterator visits what is added on the way.
  for (const { id } of live) for (const source of sources[id] ?? []) live.add(source);
  return paths.filter(({ position }) => !live.has(position));
}

/** A path with the claim's state at its end, which is null if its last move breaks the claim. */
interface ClaimPath extends Path {
  claim: RuleNode | null;
}

/** The paths that break a claim, the shortest first. */
export function* breaches(graph: Graph, rule: Rule): Generator<Path> {
  const overlaps = new Overlaps(graph);
  const frontier = new Frontier<ClaimPath>();
  const lengths = new Map<number, number>();
  const keyOf = (position: Position, { id }: RuleNode): number => position.id * graph.ground.maxStatesPerRule + id;

  const extend = (from: ClaimPath, move: Move, position: Position): void => {
    const length = from.length + lengthOf(move);
    const claim = claimAfter(from.claim as RuleNode, move.events);
    if (!claim || (move.type === 'accepted' && !claim.mayFinish)) {
      frontier.add({ position, length, claim: null, last: { move, from } });
      return;
    }
    const known = lengths.get(keyOf(position, claim));
    if (move.type === 'accepted' || (known ?? Infinity) <= length) return;
    if (known === undefined) checkSize(lengths.size, graph.ground, `The rules and the claim "${rule.name}"`);
    lengths.set(keyOf(position, claim), length);
    frontier.add({ position, length, claim, last: { move, from } });
  };

  const first = claimAfter(new RuleNode(rule, graph.ground.maxStatesPerRule), [A_MESSAGE]);
  if (first) lengths.set(keyOf(graph.start, first), 0);
  frontier.add({ position: graph.start, length: 0, claim: first });
  for (const path of frontier) {
    const { position, claim, length } = path;
    if (!claim) yield path;
    if (!claim || lengths.get(keyOf(position, claim)) !== length) continue;
    for (const [index, target] of graph.targetsOf(position).entries()) {
      if (target) extend(path, graph.moves[index] as Move, target);
    }
    for (const [move, target] of overlaps.from(position, claim)) extend(path, move, target);
  }
}
