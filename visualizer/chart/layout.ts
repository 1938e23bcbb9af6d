import { Graph, layout } from '@dagrejs/dagre';
import type { AnyStateMachine } from 'xstate';
import { type ChartState, type ChartTransition, graphOf, isForbidding, labelOf } from '../../src/diagram/graph.js';

export const HEAD = 26;
export const ROW = 16;
export const PAD = 9;

export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point {
  width: number;
  height: number;
}

/** A line of text, which is lit when its transition is taken. */
export interface Row {
  text: string;
  transition?: ChartTransition;
}

/** A state: its name, its rows, and then its children. */
export interface Box extends Rect {
  state: ChartState;
  /** The state's path below the root. */
  path: string;
  title: string;
  rows: Row[];
  isGroup: boolean;
}

/** All transitions from one state to its sibling share one line. */
export interface Line {
  points: Point[];
  label: Rect;
  rows: Required<Row>[];
}

export interface Layout {
  width: number;
  height: number;
  /** Each comes before those inside it. */
  boxes: Box[];
  lines: Line[];
}

/** The width of a text, as a state's name or as a row. */
export type Measure = (text: string, kind: 'name' | 'row') => number;

/**
 * Lays out any machine from top to bottom, one level at a time, since the library cannot end an arrow at a state that
 * has children. So an arrow joins siblings, and its label names the states inside them that it leaves and enters.
 */
export function layoutOf(machine: AnyStateMachine, measure: Measure): Layout {
  const { states, transitions } = graphOf(machine);
  const pathOf = (id: string): string[] => machine.getStateNodeById(id).path;
  const widest = (rows: Row[]): number => Math.max(0, ...rows.map(({ text }) => measure(text, 'row')));
  const routes = transitions.map((each) => routeOf(each, pathOf(each.source), pathOf(each.target ?? each.source)));

  const arrange = (state: ChartState): Layout => {
    const path = pathOf(state.id).join('.');
    const own = routes.filter(({ within }) => within === path);
    const rows: Row[] = [...(state.notes ?? []).map((text) => ({ text })), ...own.filter(({ ends }) => !ends)];
    const children = states.filter(({ parent }) => parent === state.id);
    const inside = joined(new Map(children.map((child) => [child.key, arrange(child)])), own, state, widest);
    const isBare = state.parent === undefined && rows.length === 0 && children.length > 0;
    if (isBare) return inside;

    const title = titleOf(state);
    const top = HEAD + rows.length * ROW + (rows.length > 0 ? 4 : 0);
    const width = Math.max(Math.max(measure(title, 'name'), widest(rows)) + 2 * PAD, inside.width);
    const height = top + inside.height;
    const { boxes, lines } = moved(inside, { x: (width - inside.width) / 2, y: top });
    const box = { state, path, title, rows, isGroup: children.length > 0, x: 0, y: 0, width, height };
    return { width, height, boxes: [box, ...boxes], lines };
  };
  return arrange(states[0] as ChartState);
}

/** A transition as an arrow between two children of the state `within`, or without `ends` as a row of that state. */
interface Route extends Required<Row> {
  within: string;
  ends?: [string, string];
}

function routeOf(transition: ChartTransition, source: string[], target: string[]): Route {
  const label = labelOf(transition) || 'always';
  const depth = source.findIndex((key, index) => key !== target[index]);
  const [from, to] = [source[depth], target[depth]];
  if (from === undefined || to === undefined) {
    const stays = source.length === target.length;
    const text = stays ? `${isForbidding(transition) ? '⊘' : '↻'} ${label}` : `${label} → ${target.at(-1) ?? 'start'}`;
    return { transition, text, within: source.join('.') };
  }
  const [leaves, enters] = [source, target].map((path) => path.slice(depth + 1).join('.'));
  const text = [label, leaves && `from ${leaves}`, enters && `to ${enters}`].filter(Boolean).join(' ');
  return { transition, text, within: source.slice(0, depth).join('.'), ends: [from, to] };
}

/** What is used of the library's graph. Its own declarations do not resolve as Node resolves modules. */
interface Level {
  setGraph(options: object): void;
  setNode(id: string, size: Partial<Rect>): void;
  setEdge(from: string, to: string, label: object): void;
  graph(): Rect;
  node(id: string): Rect;
  edges(): { v: string; w: string }[];
  edge(from: string, to: string): Rect & Omit<Line, 'label'>;
}

/** Places the children of one state, and the arrows between them. */
function joined(
  children: Map<string, Layout>,
  routes: Route[],
  { type }: ChartState,
  widest: (rows: Row[]) => number,
): Layout {
  if (children.size === 0) return { width: 0, height: 0, boxes: [], lines: [] };
  const graph: Level = new Graph();
  // Parallel regions share one rank, which this direction stacks, so that the chart stays narrow.
  graph.setGraph({
    rankdir: type === 'parallel' ? 'LR' : 'TB',
    nodesep: 14,
    edgesep: 14,
    ranksep: 40,
    marginx: PAD,
    marginy: PAD,
  });
  // The library keeps nodes in a plain object, where a key such as `constructor` would be lost.
  const idOf = (key: string): string => `state ${key}`;
  for (const [key, { width, height }] of children) graph.setNode(idOf(key), { width, height });
  for (const route of routes) {
    if (!route.ends) continue;
    const [from, to] = [idOf(route.ends[0]), idOf(route.ends[1])];
    const rows = [...(graph.edge(from, to)?.rows ?? []), route];
    graph.setEdge(from, to, { rows, width: widest(rows), height: rows.length * ROW, labelpos: 'c' });
  }
  layout(graph);

  const placed = [...children].map(([key, child]) => moved(child, rectOf(graph.node(idOf(key)))));
  const lines = graph.edges().map(({ v, w }) => {
    const edge = graph.edge(v, w);
    return { points: edge.points, label: rectOf(edge), rows: edge.rows };
  });
  const { width, height } = graph.graph();
  return {
    width,
    height,
    boxes: placed.flatMap(({ boxes }) => boxes),
    lines: [...lines, ...placed.flatMap((each) => each.lines)],
  };
}

function moved({ boxes, lines }: Layout, by: Point): Pick<Layout, 'boxes' | 'lines'> {
  const move = <At extends Point>(at: At): At => ({ ...at, x: at.x + by.x, y: at.y + by.y });
  return {
    boxes: boxes.map(move),
    lines: lines.map(({ points, label, rows }) => ({ points: points.map(move), label: move(label), rows })),
  };
}

/** The library gives centres. */
function rectOf({ x, y, width, height }: Rect): Rect {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

function titleOf({ key, parent, isInitial, type }: ChartState): string {
  if (parent === undefined) return 'any state';
  return `${isInitial ? '● ' : ''}${key}${type === 'parallel' || type === 'history' ? ` (${type})` : ''}`;
}
