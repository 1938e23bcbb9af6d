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
export const ROW = 15;
export const PAD = 8;
/** The width of one character, in the monospaced font of the rows. */
export const CHAR = 7.25;

const PAGE_WIDTH = 840;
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
 * Lays out the machine that a definition's JSON describes. States flow like words on a page, in the order in which they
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

  // The root has no frame, so its heading can share a line with its first states.
  const spacer = { x: 0, y: 0, ...heading };
  const flowed = flow(
    path === '' ? [spacer, ...children] : children,
    room - 2 * INSET,
    path === '' ? 0 : heading.height + GRID,
  );
  return { ...box, width: Math.max(heading.width, flowed.width + 2 * INSET), height: flowed.bottom + INSET };
}

function flow(boxes: Rect[], room: number, top: number): { width: number; bottom: number } {
  const widthOf = (line: Rect[]): number => line.reduce((sum, box) => sum + box.width + GAP, -GAP);
  const width = Math.max(Math.min(room, widthOf(boxes)), ...boxes.map((box) => box.width));
  let left = [...boxes];
  const laid: Rect[] = [];
  let y = top;
  while (left.length > 0) {
    const line = left.splice(0, 1);
    while (left[0] && widthOf([...line, left[0]]) <= width) line.push(...left.splice(0, 1));
    // The spare room goes between the boxes, where the lines run. The top right corner is left to the controls.
    const spare = y === 0 ? 0 : Math.floor((width - widthOf(line)) / line.length / GRID) * GRID;
    let x = INSET + snap(spare / 2);
    for (const box of line) {
      Object.assign(box, { x, y });
      x += box.width + GAP + spare;
    }
    const bottom = y + Math.max(...line.map(({ height }) => height));
    if (y > 0) laid.push(...line);
    for (const box of left) if (tuck(box, laid, { x: INSET + width, y: bottom })) laid.push(box);
    left = left.filter((box) => !laid.includes(box));
    y = bottom + GAP;
  }
  return { width, bottom: y - GAP };
}

/** Puts a small box in the latest hole among those that are laid, if there is one. That saves a line of its own. */
function tuck(box: Rect, laid: Rect[], corner: Point): boolean {
  const isClear = ({ x, y }: Point): boolean =>
    x + box.width <= corner.x &&
    y + box.height <= corner.y &&
    laid.every(
      (other) =>
        x >= other.x + other.width + GAP ||
        other.x >= x + box.width + GAP ||
        y >= other.y + other.height + GAP ||
        other.y >= y + box.height + GAP,
    );
  const place = laid
    .toReversed()
    .flatMap(({ x, y, width, height }) => [
      { x: x + width + GAP, y },
      { x, y: y + height + GAP },
    ])
    .find(isClear);
  Object.assign(box, place);
  return place !== undefined;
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
