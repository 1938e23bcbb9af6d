import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { attempt } from '../internal/attempt.js';
import { messageOf } from '../internal/fault.js';
import { defined } from '../internal/json.js';
import { ANSWER, concerns, hears, MESSAGE, matches, type RuleEvent } from './events.js';
import { activeIn } from './parts.js';
import { MAY_FINISH, type Rule } from './rule.js';
import { nameOfState, type Phase, phaseIn, type RuleState, snapshotOf } from './state.js';
import { take } from './step.js';

/** Whether a call may start now. `start` is what `startOf` gives. A rule that throws allows nothing. */
export function allows(rule: Rule, state: RuleState, start: RuleEvent): boolean {
  return attempt(() => permits(rule, state, start)) ?? false;
}

function permits(rule: Rule, state: RuleState, start: RuleEvent): boolean {
  if (state.fault !== undefined) return !concerns(rule, start.type);
  if (rule.limitsTools && !isInPhase(rule, state, start.type)) return false;
  return !hears(rule, start.type) || take(rule, state, start) !== undefined;
}

/** What the model is told of a call that may not start now, or undefined if it may. `tools` are those it is shown. */
export function denialOf(rule: Rule, state: RuleState, start: RuleEvent, tools: readonly string[]): string | undefined {
  try {
    if (permits(rule, state, start)) return undefined;
  } catch (error) {
    return `The rule "${rule.name}" threw in ${placeOf(state)}: ${messageOf(error)}`;
  }
  const what = chanceOf(rule, state, start.type) === 'sometimes' ? `this call of ${start.type}` : start.type;
  return explained(rule, state, `does not allow ${what}`, tools, start);
}

/** Whether the rule lets a run be done in this state. */
export function mayFinish({ gatesDone, machine }: Rule, state: RuleState): boolean {
  if (!gatesDone) return true;
  const snapshot = snapshotOf(machine, state);
  return state.fault === undefined && (snapshot.status === 'done' || snapshot.hasTag(MAY_FINISH));
}

/** What the model is told when it has given its final reply too soon, or undefined if the run may be done. */
export function objectionOf(rule: Rule, state: RuleState, tools: readonly string[]): string | undefined {
  return mayFinish(rule, state) ? undefined : explained(rule, state, 'does not let the work end', tools);
}

/** The tools and the model of a state. Each list of tools narrows the others, and the innermost model wins. */
export function phaseOf(rule: Rule, state: RuleState): Omit<Phase, 'instructions'> {
  return combined(activeStates(rule, state).map(phaseIn));
}

export function combined(phases: readonly Phase[]): Omit<Phase, 'instructions'> {
  const lists = phases.map(({ tools }) => tools).filter((tools) => tools !== undefined);
  return defined({
    tools: lists[0]?.filter((tool) => lists.every((list) => list.includes(tool))),
    model: phases.findLast(({ model }) => model !== undefined)?.model,
  });
}

function activeStates({ machine }: Rule, { value }: RuleState): AnyStateNode[] {
  return activeIn(machine.root, value);
}

function isInPhase(rule: Rule, state: RuleState, tool: string): boolean {
  return phaseOf(rule, state).tools?.includes(tool) ?? true;
}

function explained(rule: Rule, state: RuleState, finding: string, tools: readonly string[], start?: RuleEvent): string {
  if (state.fault !== undefined) return `The rule "${rule.name}" ${finding}, because ${state.fault}`;
  const awaited = awaitedIn(rule, state);
  return [
    `The rule "${rule.name}" ${finding} in ${placeOf(state)}.`,
    ...(start ? reasonsAgainst(rule, state, start) : []),
    ...activeStates(rule, state).flatMap(({ description }) => description ?? []),
    ...allowanceIn(rule, state, tools, start?.type),
    ...(awaited.length > 0 ? [`It moves on when ${awaited.join(', or ')}.`] : []),
  ].join(' ');
}

/** What a state allows, in sentences. The tool that has just been denied is never offered. */
function allowanceIn(rule: Rule, state: RuleState, tools: readonly string[], denied?: string): string[] {
  const governed = tools.filter((tool) => hears(rule, tool));
  const others = (rule.limitsTools ? tools : governed).filter((tool) => tool !== denied);
  const [always, sometimes] = ['always', 'sometimes'].map((chance) =>
    listed(others.filter((tool) => chanceOf(rule, state, tool) === chance)),
  );
  const allowed = [always && `allows ${always}`, sometimes && `may allow some calls of ${sometimes}`].filter(Boolean);
  const here = allowed.length > 0 ? [`In that state it ${allowed.join(', and ')}.`] : [];
  if (!rule.limitsTools && governed.length < tools.length) {
    return governed.length > 0 ? [...here, `It restricts only ${listed(governed)}.`] : [];
  }
  return here.length > 0 ? here : [`In that state it allows no ${denied ? 'other ' : ''}tool.`];
}

/** Sorted, so that the words do not depend on the order of a toolkit. */
function listed(given: readonly string[]): string {
  const names = given.toSorted();
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} and ${names.at(-1)}` : names.join();
}

function placeOf(state: RuleState): string {
  const name = nameOfState(state);
  return name ? `its state "${name}"` : 'its only state';
}

/** Whether a tool is allowed in a state, as far as can be told without a call's arguments. */
function chanceOf(rule: Rule, state: RuleState, tool: string): 'always' | 'sometimes' | 'never' {
  if (!isInPhase(rule, state, tool)) return 'never';
  if (!hears(rule, tool)) return rule.limitsTools ? 'always' : 'never';
  if (snapshotOf(rule.machine, state).status !== 'active') return 'never';
  const candidates = candidatesFor(rule, state, tool);
  if (!candidates.some(letsStart)) return 'never';
  return candidates.every(letsStart) && candidates.at(-1)?.guard === undefined ? 'always' : 'sometimes';
}

/** The transitions that a call may take, in the order in which they are tried: the innermost first, a wildcard's last. */
function candidatesFor(rule: Rule, state: RuleState, tool: string): AnyTransitionDefinition[] {
  const all = activeStates(rule, state)
    .reverse()
    .flatMap(({ transitions }) => [...transitions].sort(([a], [b]) => Number(b === tool) - Number(a === tool)))
    .flatMap(([descriptor, transitions]) => (matches(descriptor, tool) ? transitions : []));
  const certain = all.findIndex(({ guard }) => guard === undefined);
  return certain < 0 ? all : all.slice(0, certain + 1);
}

function letsStart({ target, actions }: AnyTransitionDefinition): boolean {
  return target !== undefined || actions.length > 0;
}

/** The descriptions of the transition that forbade a call, or else of those whose guards it failed. */
function reasonsAgainst(rule: Rule, state: RuleState, start: RuleEvent): string[] {
  const snapshot = snapshotOf(rule.machine, state);
  if (snapshot.status !== 'active' || !isInPhase(rule, state, start.type)) return [];
  const [taken] = rule.machine.getTransitionData(snapshot, start);
  if (taken?.description) return [taken.description];
  const candidates = candidatesFor(rule, state, start.type);
  const failed = candidates.slice(0, taken && candidates.indexOf(taken)).filter(letsStart);
  return failed.flatMap(({ description }) => description ?? []);
}

/** The results and the messages that would take the rule to another state. */
function awaitedIn(rule: Rule, state: RuleState): string[] {
  if (snapshotOf(rule.machine, state).status !== 'active') return [];
  const active = activeStates(rule, state);
  const events = active
    .flatMap(({ transitions }) => [...transitions.values()].flat())
    .filter(({ target = [] }) => target.some((next) => !active.includes(next)))
    .map(({ eventType }) => eventType)
    .filter((type) => rule.events.includes(type));
  return [...new Set(events)].flatMap((type) => {
    if (type === MESSAGE) return 'the user next writes';
    if (type === ANSWER) return 'you give your final reply';
    const [tool, ending] = type.split('.');
    return ending === 'done' ? `${tool} succeeds` : ending === 'error' ? `${tool} fails` : [];
  });
}
