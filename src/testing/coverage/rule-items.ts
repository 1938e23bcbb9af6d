import type { AnyTransitionDefinition } from 'xstate';
import { graphOf, transitionIds } from '../../diagram/graph.js';
import type { Consultation } from '../../rules/consult.js';
import { hears, type RuleEvent } from '../../rules/events.js';
import type { Rule } from '../../rules/rule.js';
import { type RuleState, snapshotOf } from '../../rules/state.js';
import { step } from '../../rules/step.js';
import { inWords } from './items.js';
import type { CoverageItem } from './path-coverage.js';

const idIn = ({ name }: Rule, id: string | undefined): string => `rule ${name}: ${id}`;

/** A rule's transitions on the events that the loop sends. One with no target and no action only forbids its event. */
export function ruleItemsOf(rule: Rule): (CoverageItem & { event: string })[] {
  return graphOf(rule.machine)
    .transitions.filter(
      ({ trigger, target, actions }) => rule.events.includes(trigger) && (target || actions.length > 0),
    )
    .map((each) => ({
      id: idIn(rule, each.id),
      label: idIn(rule, inWords(each, rule.machine.id)),
      event: each.trigger,
    }));
}

/** The ids of the transitions by which a rule takes an event. */
export function takenBy(rule: Rule, state: RuleState, event: RuleEvent): string[] {
  const snapshot = snapshotOf(rule.machine, state);
  if (snapshot.status !== 'active' || state.fault !== undefined || !hears(rule, event.type)) return [];
  try {
    const taken: AnyTransitionDefinition[] = rule.machine.getTransitionData(snapshot, event);
    return taken.map((transition) => idIn(rule, transitionIds(rule.machine).get(transition)));
  } catch {
    // A guard that throws takes nothing.
    return [];
  }
}

/** The same for all that the chart tells its rules in one consultation. */
export function takenIn(rules: readonly Rule[], { standings, events = [] }: Partial<Consultation>): string[] {
  return rules.flatMap((rule, index) => {
    let { state } = standings?.[index] ?? rule.initial;
    return events.flatMap((event) => {
      const taken = takenBy(rule, state, event);
      state = step(rule, state, event).state;
      return taken;
    });
  });
}
