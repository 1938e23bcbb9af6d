import { createMachine } from 'xstate';
import {
  type ChartGraph,
  type ChartState,
  type ChartTransition,
  graphOf,
  isForbidding,
  labelOf,
} from '../../src/diagram/graph.js';
import { GRID, type Point, type Rect, router } from './route.js';

export const HEAD = 23;
export const ROW = 14;
export const PAD = 8;
/** The width of one character, in the monospaced font of the rows. */
export const CHAR = 7.25;

/** The most that can still be read beside the panels, on a screen of 1280 pixels. */
const PAGE_WIDTH = 942;
const GAP = 4 * GRID;
const INSET = 2 * GRID;

export interface Box extends Rect {
  state: ChartState;
  /** The state's path below the root. */
  path: string;
  /** The part that holds its name and rows. */
  heading: Pick<Rect, 'width' | 'height'>;
  children: Box[];
  rows: { transition: ChartTransition; text: string }[];
}

/** All transitions between two states share one line. Their labels are rows of the state that they leave. */
export interface Line {
  transitions: string[];
  points: Point[];
}

export interface Layout {
  width: number;
  height: number;
  boxes: Box[];
  lines: Line[];
}

const snap = (size: number): number => Math.ceil(size / GRID) * GRID;
const layouts = new Map<string, Layout>();

/**
 * Lays out the machine that a definition's JSON describes. States are packed onto a page, in the order in which they
 * are written. A layered layout gives each state of a cycle a layer of its own, and so is over two screens tall.
 */
export function layoutOf(definition: string): Layout {
  const layout = layouts.get(definition) ?? arrange(graphOf(createMachine(JSON.parse(definition))));
  layouts.set(definition, layout);
  return layout;
}

export function titleOf({ key, isInitial }: ChartState): string {
  return isInitial ? `● ${key}` : key;
}

function arrange(graph: ChartGraph): Layout {
  const root = measure(graph, graph.states[0] as ChartState, '', PAGE_WIDTH);
  const boxes = placed(root, 0, 0);
  const groups = boxes.filter(({ children }) => children.length > 0);
  const obstacles = boxes.map((box) => (groups.includes(box) ? { ...box, ...box.heading } : box));
  const route = router(root.width, root.height, obstacles, groups.slice(1));
  const boxOf = (id = ''): Box => boxes.find(({ state }) => state.id === id) as Box;

  const pairs = new Map<string, ChartTransition[]>();
  for (const transition of graph.transitions) {
    const { source, target } = transition;
    // A transition from a parent to its own child, such as a cancel, is a row alone: it leaves from everywhere.
    if (!target || target === source || target.startsWith(`${source}.`)) continue;
    pairs.set(`${source} ${target}`, [...(pairs.get(`${source} ${target}`) ?? []), transition]);
  }
  const lines = [...pairs.values()]
    .map((all) => ({ all, from: boxOf(all[0]?.source), to: boxOf(all[0]?.target) }))
    .sort((a, b) => distance(a.from, a.to) - distance(b.from, b.to))
    .map(({ all, from, to }) => ({ transitions: all.map(({ id }) => id), points: route(from, to) }));
  return { width: root.width, height: root.height, boxes, lines };
}

/** A state's box, with its children placed relative to it. */
function measure(graph: ChartGraph, state: ChartState, path: string, room: number): Box {
  const rows = graph.transitions
    .filter(({ source }) => source === state.id)
    .map((transition) => ({ transition, text: rowText(graph, transition, state) }));
  const heading = {
    width: snap(Math.max(titleOf(state).length * 8.6, 60, ...rows.map(({ text }) => text.length * CHAR)) + 2 * PAD),
    height: snap(HEAD + rows.length * ROW + 3),
  };
  const children = graph.states
    .filter(({ parent }) => parent === state.id)
    .map((child) => measure(graph, child, path ? `${path}.${child.key}` : child.key, room - 2 * INSET));
  const box = { state, path, heading, children, rows, x: 0, y: 0, ...heading };
  if (children.length === 0) return box;

  // The heading is packed first, so that states can stand beside it.
  const parts = [{ ...box, children: [] }, ...children];
  pack(parts, room - 2 * INSET, path === '' ? 0 : INSET);
  return {
    ...box,
    width: Math.max(heading.width, ...parts.map(({ x, width }) => x + width + INSET)),
    height: Math.max(...parts.map(({ y, height }) => y + height + INSET)),
  };
}

/**
 * Gives each box in turn the highest place that is free, and of those the leftmost. None goes above a group that is
 * written before it, which keeps the order of reading, and leaves the top right corner to the controls.
 */
function pack(boxes: Box[], room: number, top: number): void {
  const laid: Box[] = [];
  for (const box of boxes) {
    const xs = [INSET, ...laid.map(({ x, width }) => x + width + GAP)].sort((a, b) => a - b);
    const ys = [top, ...laid.map(({ y, height }) => y + height + GAP)].sort((a, b) => a - b);
    const ceiling = laid.findLast(({ children }) => children.length > 0)?.y ?? top;
    const place = ys
      .filter((y) => y >= ceiling)
      .flatMap((y) => xs.map((x) => ({ ...box, x, y })))
      .find((at) => (at.x === INSET || at.x + at.width <= INSET + room) && laid.every((other) => areApart(at, other)));
    laid.push(Object.assign(box, place));
  }
}

function areApart(a: Rect, b: Rect): boolean {
  return (
    a.x >= b.x + b.width + GAP ||
    b.x >= a.x + a.width + GAP ||
    a.y >= b.y + b.height + GAP ||
    b.y >= a.y + a.height + GAP
  );
}

function placed(box: Box, left: number, top: number): Box[] {
  const [x, y] = [left + box.x, top + box.y];
  return [{ ...box, x, y }, ...box.children.flatMap((child) => placed(child, x, y))];
}

function distance(a: Rect, b: Rect): number {
  return Math.abs(a.x + a.width / 2 - b.x - b.width / 2) + Math.abs(a.y + a.height / 2 - b.y - b.height / 2);
}

function rowText({ states }: ChartGraph, transition: ChartTransition, { invokes }: ChartState): string {
  const target = states.find(({ id }) => id === transition.target);
  // In the box of the state that invokes it, an actor's name goes without saying, and leaves room for the target.
  const actor = target && invokes.find((name) => transition.trigger.startsWith(`${name} `));
  const label = labelOf(transition).slice(actor ? actor.length + 1 : 0) || 'else';
  if (isForbidding(transition)) return `⊘ ${label}`;
  return target ? `${label} → ${target.key}` : label;
}
