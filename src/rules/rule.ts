import { type AnyStateMachine, type AnyStateNode, getInitialMicrosteps } from 'xstate';
import { aString, type Check, expecting, listOf, optional, someText } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { isRecord } from '../internal/json.js';
import { ANSWER, doneOf, errorOf, MESSAGE, matches, type RuleOutline } from './events.js';
import { actionsOf, guardsOf, statesOf, transitionsOf } from './parts.js';
import { type Move, moveOf, phaseIn } from './state.js';

export const MAY_FINISH = 'mayFinish';

/** A machine that has been checked, and what was read off it. */
export interface Rule extends RuleOutline {
  machine: AnyStateMachine;
  /** How it begins. */
  initial: Move;
}

const UNNAMED = '(machine)';
const ACTOR_ACTIONS = ['xstate.spawnChild', 'xstate.sendTo'];

export const aMachine: Check = expecting(
  'a machine, from `createMachine` or a `rule` helper',
  (value) => isRecord(value) && isRecord(value.root) && typeof value.transition === 'function',
);

/** Checks an agent's machines, and gives each a name of its own. */
export function toRules(machines: readonly AnyStateMachine[]): Rule[] {
  const rules: Rule[] = [];
  for (const [index, machine] of machines.entries()) {
    const isTaken = rules.some(({ name }) => name === machine.id);
    const name = machine.id === UNNAMED ? `rule ${index + 1}` : isTaken ? `${machine.id} ${index + 1}` : machine.id;
    rules.push(toRule(machine, name));
  }
  return rules;
}

function toRule(machine: AnyStateMachine, name: string): Rule {
  const states = statesOf(machine.root);
  for (const state of states) checkState(state, name);
  const raised = states.flatMap(actionsOf).flatMap(({ type, event }) => (type === 'xstate.raise' ? [event?.type] : []));
  // `machine.events` leaves out an event that is only ever forbidden.
  const named = new Set(states.flatMap((state) => [...state.transitions.keys()]));
  return {
    name,
    machine,
    events: [...named].filter((type) => !type.startsWith('xstate.') && !raised.includes(type)),
    limitsTools: states.some((state) => phaseIn(state).tools),
    gatesDone: gatesDone(machine),
    initial: initialMove(machine, name),
  };
}

function checkState(state: AnyStateNode, name: string): void {
  const where = `The rule "${name}"${state.parent ? `, in its state "${state.path.join('.')}",` : ''}`;
  const effect = effectIn(state);
  if (effect) throw new TypeError(`${where} has ${effect}. A rule is pure, and only events move it; remove that.`);

  const { guards } = state.machine.implementations;
  const missing = transitionsOf(state)
    .flatMap(guardsOf)
    .find((guard) => !guards[guard]);
  if (missing) throw new TypeError(`${where} uses the guard "${missing}", which it lacks; add it with setup().`);

  const { instructions, tools, model } = phaseIn(state);
  optional(someText)(instructions, `${where} has meta.instructions, which`);
  optional(listOf(aString))(tools, `${where} has meta.tools, which`);
  optional(someText)(model, `${where} has meta.model, which`);
}

function effectIn(state: AnyStateNode): string | undefined {
  if (state.invoke.length > 0) return '`invoke`';
  if (state.after.length > 0) return '`after`';
  const actions = actionsOf(state);
  if (actions.some(({ type }) => ACTOR_ACTIONS.includes(type))) return 'an action on an actor';
  return actions.some(({ delay }) => delay !== undefined) ? 'a delayed event' : undefined;
}

export function gatesDone({ root }: AnyStateMachine): boolean {
  return canEnd(root) || statesOf(root).some(({ tags }) => tags.includes(MAY_FINISH));
}

/** A final state that is nested ends only its parent. */
function canEnd({ type, states }: AnyStateNode): boolean {
  const children = Object.values(states).filter((child) => child.type !== 'history');
  return type === 'parallel' ? children.every(canEnd) : children.some((child) => child.type === 'final');
}

function initialMove(machine: AnyStateMachine, name: string): Move {
  try {
    return moveOf(getInitialMicrosteps(machine, undefined).map(([snapshot]) => snapshot));
  } catch (error) {
    throw new TypeError(`The rule "${name}" cannot start: ${messageOf(error)}`, { cause: error });
  }
}

/** A misspelt tool would leave the real one ungoverned, in silence. */
export function checkTools(rule: Rule, tools: readonly string[]): void {
  const lacking = toolsNamedBy(rule).find((tool) => !tools.includes(tool));
  if (lacking !== undefined) {
    const has = tools.length > 0 ? `Its tools are: ${tools.join(', ')}.` : 'It has no tools.';
    throw new TypeError(`The rule "${rule.name}" names the tool "${lacking}", which the agent lacks. ${has}`);
  }
  const sent = [MESSAGE, ANSWER, ...tools.flatMap((tool) => [tool, doneOf(tool), errorOf(tool)])];
  const unsent = rule.events.find((event) => !sent.some((type) => matches(event, type)));
  if (unsent === undefined) return;
  throw new TypeError(
    `The rule "${rule.name}" waits for the event "${unsent}", which is never sent. ` +
      `A rule hears NAME, NAME.done and NAME.error for each tool, and ${MESSAGE} and ${ANSWER}.`,
  );
}

/** The `meta.tools` of each state that has them. */
export function toolListsOf({ machine }: Rule): (readonly string[])[] {
  return statesOf(machine.root)
    .map((state) => phaseIn(state).tools)
    .filter((tools) => tools !== undefined);
}

/** The tools that the rule cannot do without. */
export function toolsNamedBy(rule: Rule): string[] {
  const heard = rule.events.map((event) => event.replace(/\..*/, '')).filter((tool) => tool !== '*' && tool !== 'loop');
  return [...new Set([...heard, ...toolListsOf(rule).flat()])];
}

export function outlineOf({ machine: _, initial: __, ...outline }: Rule): RuleOutline {
  return outline;
}
