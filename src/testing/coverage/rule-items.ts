import type { AnyTransitionDefinition } from 'xstate';
import { graphOf, isForbidding, transitionIds } from '../../diagram/graph.js';
import { hears, type RuleEvent } from '../../rules/events.js';
import type { Rule } from '../../rules/rule.js';
import { type RuleState, snapshotOf } from '../../rules/state.js';
import { step } from '../../rules/step.js';
import { inWords } from './items.js';
import type { CoverageItem } from './path-coverage.js';

const idIn = ({ name }: Rule, id: string | undefined): string => `rule ${name}: ${id}`;

/** A rule's transitions on the events that the loop sends. */
export function ruleItemsOf(rule: Rule): (CoverageItem & { event: string })[] {
  return graphOf(rule.machine)
    .transitions.filter((each) => rule.events.includes(each.trigger) && !isForbidding(each))
    .map((each) => ({
      id: idIn(rule, each.id),
      label: idIn(rule, inWords(each, rule.machine.id)),
      event: each.trigger,
    }));
}

/** The ids of the transitions by which a rule takes these events, one after another. */
export function takenIn(rule: Rule, events: readonly RuleEvent[], from = rule.initial.state): string[] {
  let state = from;
  return events.flatMap((event) => {
    const taken = transitionsFor(rule, state, event);
    state = step(rule, state, event).state;
    return taken.map((transition) => idIn(rule, transitionIds(rule.machine).get(transition)));
  });
}

function transitionsFor(rule: Rule, state: RuleState, event: RuleEvent): AnyTransitionDefinition[] {
  const snapshot = snapshotOf(rule.machine, state);
  if (snapshot.status !== 'active' || state.fault !== undefined || !hears(rule, event.type)) return [];
  try {
    return rule.machine.getTransitionData(snapshot, event);
  } catch {
    // A guard that throws takes nothing.
    return [];
  }
}
