import type { AnyStateMachine } from 'xstate';
import { anIntegerFrom, aString, listOf, shape } from '../internal/check.js';
import { rulesBeside } from '../rules/beside.js';
import { type ChartState, type ChartTransition, graphOf, isForbidding, labelOf } from './graph.js';

/** What `toMermaid` takes. */
export interface MermaidOptions {
  /** How many levels of states to draw. With 1, a state that has children is one box. Default: all. */
  depth?: number;
  /** Ids of what a test suite did not reach. Such states are red, and such transitions are marked `✗`. */
  missed?: { states: readonly string[]; transitions: readonly string[] };
}

const ids = listOf(aString);
const checkOptions = shape({
  depth: anIntegerFrom(1),
  missed: shape({ states: ids, transitions: ids }, ['states', 'transitions']),
});

const MAX_LABEL_CHARS = 22;
const MISSED_STYLE = 'fill:#ffe3e3,stroke:#c92a2a,stroke-width:2px,color:#7d1414';

/**
 * Draws a machine as a Mermaid state diagram. A transition that stays in its state is a line in that state's box,
 * marked `↻`, or `⊘` if it forbids its event. A parent's own transitions to its children start from a box named
 * `any state`. A loop's rules are drawn beside it, each in a frame of its own.
 *
 * @example
 * writeFileSync('loop.mmd', toMermaid(createLoopMachine(writer, options, toolkit)));
 */
export function toMermaid(machine: AnyStateMachine, options: MermaidOptions = {}): string {
  checkOptions(options, 'options');
  const rules = rulesBeside(machine).flatMap(({ name, machine: rule }, index) => {
    const { states, arrows } = drawingOf(rule, `r${index}s`, { depth: options.depth });
    return [`state "rule ${escaped(name)}" as r${index} {`, ...indented([...states, ...arrows]), '}'];
  });
  const { states, arrows, styles } = drawingOf(machine, 's', options);
  return ['stateDiagram-v2', ...indented([...states, ...arrows, ...rules, ...styles])].join('\n');
}

type Drawing = Record<'states' | 'arrows' | 'styles', string[]>;

/** The lines of one machine. The name of each of its boxes starts with `prefix`. */
function drawingOf(machine: AnyStateMachine, prefix: string, { depth = Infinity, missed }: MermaidOptions): Drawing {
  const graph = graphOf(machine);
  const boxes = boxesOf(graph.states, prefix, depth);
  const boxOf = (id: string): Box => boxes.get(id) as Box;
  const root = boxOf(machine.root.id);
  const red = new Set(missed?.states.flatMap((id) => boxes.get(id) ?? []));
  const arrows = new Map<string, string[]>();

  for (const transition of graph.transitions) {
    const isMissed = missed?.transitions.includes(transition.id);
    const mark = isMissed ? '✗ ' : '';
    const source = boxOf(transition.source);
    const target = transition.target === undefined ? undefined : boxOf(transition.target);
    const isHidden = source.state.id !== transition.source;
    if (isHidden && (!target || target === source)) {
      if (isMissed) red.add(source);
      continue;
    }
    // Mermaid can neither write in a box that has children, nor join one to its own child.
    const isInward = source === root || (source.children.length > 0 && (!target || contains(source, target)));
    const from = isInward ? `${source.name}_any` : source.name;
    source.hasAny ||= isInward;
    if (!target || target === source) {
      source.lines.push(`${mark}${isForbidding(transition) ? '⊘' : '↻'} ${stayOf(transition)}`);
      continue;
    }
    // Arrows with the same ends are drawn as one, or their labels would crowd the chart.
    const ends = `${from} --> ${(contains(target, source) ? entranceOf(target) : target).name}`;
    const hidden = isHidden ? graph.states.find(({ id }) => id === transition.source) : undefined;
    const label = labelOf(transition) || (hidden ? `from ${hidden.key}` : 'always');
    arrows.set(ends, [...(arrows.get(ends) ?? []), mark + escaped(label)]);
  }

  red.delete(root);
  const marks = [...red].map(({ name }) => `class ${name} missed`);
  return {
    states: insideOf(root),
    arrows: [...arrows].map(([ends, labels]) => `${ends} : ${labels.map(folded).join(',<br>')}`),
    styles: marks.length > 0 ? [`classDef missed ${MISSED_STYLE}`, ...marks] : [],
  };
}

/** A state that is drawn. */
interface Box {
  /** Mermaid's name for it. A state's own key could be a keyword there. */
  name: string;
  state: ChartState;
  level: number;
  children: Box[];
  /** Its notes, and the transitions that stay in it. */
  lines: string[];
  /** Whether it needs an `any state` box. */
  hasAny: boolean;
}

/** For each state, its own box, or below `depth` that of its nearest ancestor that is drawn. */
function boxesOf(states: ChartState[], prefix: string, depth: number): Map<string, Box> {
  const boxes = new Map<string, Box>();
  for (const [index, state] of states.entries()) {
    const parent = state.parent === undefined ? undefined : boxes.get(state.parent);
    if (parent?.level === depth) {
      boxes.set(state.id, parent);
      continue;
    }
    const lines = state.notes?.map(escaped) ?? [];
    const level = (parent?.level ?? -1) + 1;
    const box = { name: prefix + index, state, level, children: [], lines, hasAny: lines.length > 0 };
    parent?.children.push(box);
    boxes.set(state.id, box);
  }
  return boxes;
}

function contains(outer: Box, inner: Box): boolean {
  return outer === inner || outer.children.some((child) => contains(child, inner));
}

/** Mermaid cannot join a box to its own parent either, so such an arrow ends where the parent starts. */
function entranceOf(box: Box): Box {
  return box.children.find(({ state }) => state.isInitial) ?? box.children[0] ?? box;
}

/** Puts the guard of a long label on a line of its own, since wide labels shrink the whole picture. */
function folded(label: string): string {
  return label.length > MAX_LABEL_CHARS ? label.replace(/(?<!✗) \[/, '<br>[') : label;
}

function insideOf({ name, children, lines, hasAny }: Box): string[] {
  return [...children.flatMap(declarationOf), ...(hasAny ? leafOf(`${name}_any`, 'any state', lines) : [])];
}

function declarationOf(box: Box): string[] {
  const { name, state, children, lines } = box;
  const title = escaped(state.type === 'parallel' ? `${state.key} (parallel)` : state.key || ' ');
  return [
    ...(children.length > 0
      ? [`state "${title}" as ${name} {`, ...indented(insideOf(box)), '}']
      : leafOf(name, title, lines)),
    ...(state.isInitial ? [`[*] --> ${name}`] : []),
    ...(state.type === 'final' ? [`${name} --> [*]`] : []),
  ];
}

function leafOf(name: string, title: string, lines: string[]): string[] {
  return [`state "${title}" as ${name}`, ...lines.map((line) => `${name} : ${line}`)];
}

/** With neither a target nor a guard to tell what it is for, its first action does. */
function stayOf(transition: ChartTransition): string {
  return escaped(
    [labelOf(transition) || 'always', ...(transition.guard ? [] : transition.actions.slice(0, 1))].join(' / '),
  );
}

/** Writes as a character code whatever Mermaid could take for syntax, HTML or Markdown. */
function escaped(text: string): string {
  // Mermaid finds "direction LR" anywhere in a line.
  return text.replace(
    /[^\p{L}\p{N} ,./[\]]|(?<=direction|^) |(?<=\[)\[|(?<=^\d+)\./giu,
    (char) => `#${char.codePointAt(0)};`,
  );
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
