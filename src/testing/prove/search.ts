import type { Rule } from '../../rules/rule.js';
import { checkSize, type Graph, type Position } from './graph.js';
import { A_MESSAGE, lengthOf, type Move } from './moves.js';
import { overlapsIn } from './overlaps.js';
import { claimAfter, RuleNode } from './rule-node.js';

/** A way from the start, told backwards. */
export interface Path {
  position: Position;
  length: number;
  /** The state of the claim, if one is followed. It is null if the last move breaks the claim. */
  claim?: RuleNode | null;
  last?: { move: Move; from: Path };
}

export function movesIn(path: Path): Move[] {
  const moves: Move[] = [];
  for (let { last } = path; last; { last } = last.from) moves.push(last.move);
  return moves.reverse();
}

/** A shortest path to each position, the shortest first. With a claim, each of its states counts apart. */
export function* shortestPaths(graph: Graph, rule?: Rule): Generator<Path> {
  const { settings, start } = graph;
  const overlaps = overlapsIn(graph);
  const byLength: Path[][] = [];
  const lengths = new Map<number, number>();
  const keyOf = ({ id }: Position, claim?: RuleNode): number =>
    claim ? id * settings.maxStatesPerRule + claim.id : id;

  const add = (path: Path): void => {
    if (path.claim) checkSize(lengths.size - 1, settings, `The rules and the claim "${path.claim.rule.name}"`);
    (byLength[path.length] ??= []).push(path);
  };
  const extend = (from: Path, move: Move, position: Position): void => {
    const length = from.length + lengthOf(move);
    const claim = from.claim && claimAfter(from.claim, move.events);
    if (claim === null || (move.type === 'accepted' && claim?.mayFinish === false))
      return add({ position, length, claim: null, last: { move, from } });
    if (move.type === 'accepted' || (lengths.get(keyOf(position, claim)) ?? Infinity) <= length) return;
    lengths.set(keyOf(position, claim), length);
    add({ position, length, claim, last: { move, from } });
  };

  const first = rule && claimAfter(new RuleNode(rule, settings.maxStatesPerRule), [A_MESSAGE]);
  lengths.set(keyOf(start, first ?? undefined), 0);
  add({ position: start, length: 0, claim: first });
  // An array's iterator visits what is added on the way.
  for (const paths of byLength) {
    for (const path of paths?.splice(0) ?? []) {
      const { position, claim, length } = path;
      if (claim !== null && lengths.get(keyOf(position, claim)) !== length) continue;
      yield path;
      if (claim === null) continue;
      for (const [index, target] of graph.targetsOf(position).entries())
        if (target) extend(path, graph.moves[index] as Move, target);
      for (const [move, target] of claim ? overlaps(position, claim) : []) extend(path, move, target);
    }
  }
}

/** The paths that break a claim, the shortest first. */
export function* breaches(graph: Graph, rule: Rule): Generator<Path> {
  for (const path of shortestPaths(graph, rule)) if (path.claim === null) yield path;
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
