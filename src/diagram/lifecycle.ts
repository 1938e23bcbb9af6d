import type { StateName } from '../machines/state-path.js';
import type { ChartGraph, ChartTransition } from './graph.js';

/** The states that get a box, with what each does. Every ending by a limit, a cancel or a fault leads through `stopping`. */
const CAPTIONS = {
  idle: '',
  'running.ready': 'Checks budgets',
  'running.callingModel': 'Asks the model',
  'running.vetting': 'Checks each call',
  'running.callingTools': 'Runs allowed calls',
  pending: 'Waits for you',
  verifying: 'Checks the work',
  retry: 'Says what failed',
  done: '',
  'running.stopping': 'From any state',
  incomplete: '',
  error: '',
} satisfies Partial<Record<StateName, string>>;

export type MainState = keyof typeof CAPTIONS;

/** Detours, and the box that each is shown in. Any other state stays in the box of the state before it. */
const HOSTS: Partial<Record<StateName, MainState>> = {
  'running.screening': 'running.ready',
  'running.compacting': 'running.ready',
  'running.backingOff': 'running.callingModel',
  'running.awaitingJobs': 'running.callingModel',
  'running.parsingOutput': 'verifying',
  'running.judging': 'running.vetting',
};

const ARROWS = [
  { id: 'start', from: 'idle', to: 'running.ready', label: 'prompt' },
  { id: 'turn', from: 'running.ready', to: 'running.callingModel', label: 'next turn' },
  { id: 'calls', from: 'running.callingModel', to: 'running.vetting', label: 'asks for tools' },
  { id: 'checked', from: 'running.vetting', to: 'running.callingTools', label: 'checked' },
  { id: 'results', from: 'running.callingTools', to: 'running.ready', label: 'results' },
  { id: 'reply', from: 'running.callingModel', to: 'verifying', label: 'final reply' },
  { id: 'passed', from: 'verifying', to: 'done', label: 'passed' },
  { id: 'failed', from: 'verifying', to: 'retry', label: 'failed' },
  { id: 'attempt', from: 'retry', to: 'running.ready', label: 'next attempt' },
  { id: 'spent', from: 'verifying', to: 'incomplete', label: 'no attempts left' },
  { id: 'request', from: 'running.callingTools', to: 'pending', label: 'needs approval or an answer' },
  { id: 'answered', from: 'pending', to: 'running.vetting', label: 'answered' },
  { id: 'again', from: 'running.callingModel', to: 'running.ready', label: 'ask again' },
  { id: 'limit', from: 'running.stopping', to: 'incomplete', label: 'limit or cancel' },
  { id: 'fault', from: 'running.stopping', to: 'error', label: 'fault' },
] as const satisfies { id: string; from: MainState; to: MainState; label: string }[];

export interface Arrow {
  id: (typeof ARROWS)[number]['id'];
  from: MainState;
  to: MainState;
  label: string;
}

export interface Check {
  kind: 'guardrail' | 'rule';
  name: string;
}

/** A loop's chart as its user thinks of it. */
export interface Lifecycle {
  states: { name: MainState; caption: string; description?: string }[];
  arrows: Arrow[];
  /** In the order in which they judge a call. */
  checks: Check[];
  /** The states that only some agents have, each with the box that it is shown in. */
  detours: { name: string; host: MainState }[];
}

/** Every loop has these, so their being in the chart does not tell that an agent has a use for them. */
const ALWAYS_THERE = ['running.backingOff', 'running.awaitingJobs'];

/** What a loop's chart cannot tell of an agent's use of it. */
export interface Use {
  /** Whether anything can fail a final reply. Default: true. */
  isChecked?: boolean;
  /** The states that a run has been in. */
  visited?: ReadonlySet<string>;
}

/** Keeps the boxes and arrows for which this loop has a state, a transition and a use. */
export function lifecycleOf(graph: ChartGraph, { isChecked = true, visited }: Use = {}): Lifecycle {
  const states = new Map(graph.states.map((state) => [nameOf(state.id), state]));
  const possible = new Set(movesOf(graph).map(([from, to]) => arrowBetween(from, to)));
  const arrows = ARROWS.filter((arrow) => possible.has(arrow));
  if (!isChecked) states.delete('retry');
  for (const name of ALWAYS_THERE) if (!visited?.has(name)) states.delete(name);
  return {
    states: Object.entries(CAPTIONS)
      .filter(([name]) => states.has(name))
      .map(([name, caption]) => ({
        name: name as MainState,
        caption: name === 'verifying' && !isChecked ? 'Has no verifier' : caption,
        description: states.get(name)?.description,
      })),
    arrows: isChecked ? arrows : arrows.flatMap(unchecked),
    checks: graph.transitions.flatMap((transition) => checkOf(transition) ?? []),
    detours: Object.entries(HOSTS).flatMap(([name, host]) => (host && states.has(name) ? { name, host } : [])),
  };
}

function unchecked(arrow: Arrow): Arrow[] {
  if (arrow.id === 'passed') return [{ ...arrow, label: 'not checked' }];
  return arrow.from === 'verifying' || arrow.from === 'retry' ? [] : [arrow];
}

/** The guardrail or the rule for which this transition denies a call. */
export function checkOf({ guard = '' }: ChartTransition): Check | undefined {
  const [, rule, name] = /^isDeniedBy(Rule)? (.*)$/s.exec(guard) ?? [];
  return name === undefined ? undefined : { kind: rule ? 'rule' : 'guardrail', name };
}

/** The box that is lit once a transition of the state `source` has led from the box `before` to `state`. */
export function boxAfter(before: MainState, source: string, state: string): MainState {
  // A sign-off is a part of verifying, and so is finding that no attempt is left.
  if (before === 'verifying' && state === 'pending') return before;
  if (source === 'verifying' && state === 'running.stopping') return before;
  // After a failed summary, the wait is no turn of the model's.
  if (before === 'running.ready' && state === 'running.backingOff') return before;
  return boxOf(state) ?? before;
}

export function arrowBetween(before: MainState, after: MainState): Arrow | undefined {
  // A verifier that throws ends the run at once, but is a fault like any other.
  return ARROWS.find(({ from, to }) => to === after && (from === before || to === 'error'));
}

/** The pairs of boxes that the chart's transitions lead between. */
export function movesOf({ states, transitions }: ChartGraph): [MainState, MainState][] {
  const entered = (id: string): string => {
    const initial = states.find(({ parent, isInitial }) => parent === id && isInitial);
    return initial ? entered(initial.id) : nameOf(id);
  };
  const moves = transitions.flatMap(({ source, target }) =>
    target === undefined ? [] : { source: nameOf(source), state: entered(target) },
  );
  return moves.flatMap(({ source, state }) => {
    const own = boxOf(source);
    const boxes = own ? [own] : moves.flatMap((move) => (move.state === source && boxOf(move.source)) || []);
    return boxes.map((box): [MainState, MainState] => [box, boxAfter(box, source, state)]);
  });
}

function boxOf(state: string): MainState | undefined {
  if (Object.hasOwn(CAPTIONS, state)) return state as MainState;
  return Object.hasOwn(HOSTS, state) ? HOSTS[state as keyof typeof HOSTS] : undefined;
}

/** `loop.running.vetting` is `running.vetting`. */
export function nameOf(id: string): string {
  return id.slice('loop.'.length);
}

/** `running.vetting` is `vetting`. */
export function keyOf(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}
