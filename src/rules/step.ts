import { type AnyMachineSnapshot, type AnyStateNode, getMicrosteps } from 'xstate';
import { messageOf } from '../internal/fault.js';
import { hears, INSTRUCTED, isStart, type RuleEvent } from './events.js';
import { activeIn, statesOf } from './parts.js';
import type { Rule } from './rule.js';
import { type Move, moveOf, type RuleState, snapshotOf } from './state.js';

/** The move that an event makes, or undefined if the rule cannot take it now. It throws if the rule does. */
export function take({ machine }: Rule, state: RuleState, event: RuleEvent): Move | undefined {
  const snapshot = snapshotOf(machine, state);
  // A machine that has finished would still take an event that its root names.
  if (snapshot.status !== 'active' || !snapshot.can(event)) return undefined;
  const reentered = reenteredBy(snapshot, event);
  const stayed = activeIn(machine.root, state.value).filter((active) => !reentered.includes(active));
  const snapshots = getMicrosteps(machine, snapshot, event).map(([after]) => after);
  return moveOf(snapshots, stayed);
}

/** No snapshot shows that a transition with `reenter` has left its state. */
function reenteredBy(snapshot: AnyMachineSnapshot, event: RuleEvent): AnyStateNode[] {
  const transitions = snapshot.machine.getTransitionData(snapshot, event);
  return transitions.filter(({ reenter, target }) => reenter && target).flatMap(({ source }) => statesOf(source));
}

/** The rule after something that has happened. It ignores an event that it cannot take, and it never throws. */
export function step(rule: Rule, state: RuleState, event: RuleEvent): Move {
  const unmoved = { state, entered: [] };
  if (state.fault !== undefined || event.type === INSTRUCTED || !hears(rule, event.type)) return unmoved;
  try {
    return take(rule, state, event) ?? unmoved;
  } catch (error) {
    // To throw at a start is to deny it, so this call is from before the rule was in force.
    if (isStart(event)) return unmoved;
    return { state: { fault: `it threw on ${event.type}: ${messageOf(error)}`, ...state }, entered: [] };
  }
}
