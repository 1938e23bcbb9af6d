import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { defined, isRecord } from '../internal/json.js';
import { memoized } from '../internal/memoized.js';
import { statesOf } from '../rules/parts.js';
import { MAY_FINISH } from '../rules/rule.js';
import { phaseIn } from '../rules/state.js';

/** A machine as plain data, for drawing it and for counting what was covered. */
export interface ChartGraph {
  /** The root comes first, and each state before its children. */
  states: ChartState[];
  transitions: ChartTransition[];
}

export interface ChartState {
  /** Such as `loop.running.vetting`. */
  id: string;
  key: string;
  parent?: string;
  type: AnyStateNode['type'];
  isInitial: boolean;
  description?: string;
  invokes: string[];
  /** What it means in a rule: that the run may finish there, and the parts of its phase. */
  notes?: string[];
}

export interface ChartTransition {
  /** The same for every machine that has this definition. */
  id: string;
  source: string;
  /** Absent if the transition stays in its state. */
  target?: string;
  /** In words: `run`, `callModel done`, `after backoff`, or nothing for `always`. */
  trigger: string;
  /** A guardrail's guard reads `isDeniedBy noShell`. */
  guard?: string;
  actions: string[];
}

export function graphOf(machine: AnyStateMachine): ChartGraph {
  const nodes = statesOf(machine.root);
  return {
    states: nodes.map((node) =>
      defined({
        id: node.id,
        key: node.key,
        parent: node.parent?.id,
        type: node.type,
        isInitial: node.parent?.type === 'compound' && node.parent.initial.target[0] === node,
        description: node.description,
        invokes: node.invoke.map(({ src, id }) => (isNamed(src) ? src : id)),
        notes: notesOn(node),
      }),
    ),
    transitions: [...transitionIds(machine)].map(([transition, id]) =>
      defined({
        id,
        source: transition.source.id,
        target: transition.target?.[0]?.id,
        trigger: triggerOf(transition),
        guard: transition.guard === undefined ? undefined : nameOf(transition.guard),
        actions: transition.actions.map(nameOf),
      }),
    ),
  };
}

/** The id of each transition, by the object that XState's microstep events name. */
export const transitionIds = memoized(({ root }: AnyStateMachine): Map<AnyTransitionDefinition, string> => {
  const ids = new Map<AnyTransitionDefinition, string>();
  for (const node of statesOf(root)) {
    // XState keeps eventless transitions apart from the others.
    for (const [event, transitions] of [...node.transitions, ['always', node.always ?? []] as const]) {
      for (const [index, transition] of transitions.entries()) ids.set(transition, `${node.id} ${event} ${index}`);
    }
  }
  return ids;
});

/** As statecharts write it: `trigger [guard]`. */
export function labelOf({ trigger, guard }: ChartTransition): string {
  return [trigger, guard && `[${guard}]`].filter(Boolean).join(' ');
}

/** A transition with no target and no action takes its event only so that nothing else can. */
export function isForbidding({ trigger, target, actions }: ChartTransition): boolean {
  return trigger !== '' && target === undefined && actions.length === 0;
}

function notesOn(node: AnyStateNode): string[] | undefined {
  const { instructions, tools, model } = phaseIn(node);
  const notes = [
    ...(instructions ? ['gives instructions'] : []),
    ...(Array.isArray(tools) ? [`tools [${tools.join(', ')}]`] : []),
    ...(typeof model === 'string' ? [`model ${model}`] : []),
    ...(node.tags.includes(MAY_FINISH) ? ['may finish'] : []),
  ];
  return notes.length > 0 ? notes : undefined;
}

function isNamed(src: unknown): src is string {
  return typeof src === 'string' && !src.startsWith('xstate.');
}

function triggerOf({ eventType, source }: AnyTransitionDefinition): string {
  const [, ending, actor] = /^xstate\.(done|error)\.actor\.(.+?)(?:\.\*)?$/.exec(eventType) ?? [];
  if (actor) {
    // XState names an actor that has no id by its place, such as `0.ticket.resolving`.
    const src = source.invoke.find(({ id }, index) => id === actor && id === `${index}.${source.id}`)?.src ?? actor;
    return `${isNamed(src) ? src : 'actor'} ${ending}`;
  }
  if (eventType.startsWith('xstate.after.'))
    return `after ${eventType.slice('xstate.after.'.length, -source.id.length - 1)}`;
  return eventType.startsWith('xstate.done.state.') ? 'done' : eventType;
}

function nameOf(implementation: unknown): string {
  if (typeof implementation === 'string') return implementation;
  if (typeof implementation === 'function') return implementation.name || 'inline';
  const { type, params } = implementation as { type: string; params?: unknown };
  const detail = isRecord(params) ? (params.label ?? params.cause) : undefined;
  return typeof detail === 'string' ? `${type} ${detail}` : type;
}
