import { graphOf } from '../../diagram/graph.js';
import { checkOf } from '../../diagram/lifecycle.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import { judgeSamples, trialOf } from '../judge-samples.js';
import { inWords } from '../paths/option.js';
import type { Profile } from '../paths/profile.js';
import { MOST_RULE_STATES } from '../paths/rule-tours.js';
import type { Route } from '../paths/search.js';
import type { LoopPathsOptions } from '../paths/types.js';
import { itemsOf } from './items.js';
import { explainer } from './lacks.js';
import type { CoverageItem } from './path-coverage.js';
import { ruleItemsOf } from './rule-items.js';

/** The parts of an agent's chart. One that has a reason cannot be reached. */
export interface Reach extends Record<'states' | 'transitions', (CoverageItem & { reason?: string })[]> {
  machine: LoopMachine;
  /** The transition by which each guardrail denies. */
  guardrails: CoverageItem[];
  /** What to do about the parts that no path goes to, though one could. */
  advice: Record<string, string[]>;
}

/** The search tries every move everywhere, so what it never came to is out of reach, unless the samples fall short. */
export async function reachOf(given: LoopPathsOptions, profile: Profile, routes: Route[]): Promise<Reach> {
  const { machine } = profile;
  const isFound = (id: string): boolean => routes.some(({ goals }) => goals.has(id));
  const guardrails = graphOf(machine).transitions.flatMap((transition) => {
    const check = checkOf(transition);
    return check?.kind === 'guardrail' ? { id: transition.id, label: check.name } : [];
  });

  const explain = await explainer(profile);
  const items = itemsOf(machine);
  const gaps = new Set<string>();
  const judge = (item: CoverageItem): Reach['states'][number] => {
    if (isFound(item.id) || guardrails.some(({ id }) => id === item.id)) return item;
    // What keeps a run out of a state explains each way into it.
    const target = items.states.find(({ id, label }) => !isFound(id) && item.label.endsWith(`→ ${label}`));
    const { reason, isGap } = explain((target ?? item).label);
    if (isGap) gaps.add(reason);
    return isGap ? item : { ...item, reason };
  };
  const [states, transitions] = [items.states.map(judge), items.transitions.map(judge)];
  for (const { event, ...item } of profile.rules.flatMap(ruleItemsOf)) {
    const gap = isFound(item.id) ? undefined : gapBefore(event, profile);
    if (gap) gaps.add(gap);
    transitions.push(
      isFound(item.id) || gap ? item : { ...item, reason: 'no order of the samples takes it, within the budgets' },
    );
  }

  const untripped: string[] = [];
  const shadowed: string[] = [];
  for (const [index, { id, label }] of guardrails.entries()) {
    const shadow = isFound(id) ? undefined : await shadowOf(given, profile, index);
    if (shadow) shadowed.push(`${label} would deny ${shadow}`);
    else if (!isFound(id)) untripped.push(label);
  }
  const advice = {
    'Guardrails that no sample trips; add a call that each denies': untripped,
    'Guardrails behind another; add a call that only they deny, or move them up, or remove them': shadowed,
    'Why no path goes further': [...gaps],
  };
  return { machine, states, transitions, guardrails, advice };
}

/** How the test falls short of a rule's transition on this event, if it does. */
function gapBefore(event: string, { toolkit, samples, tours }: Profile): string | undefined {
  const [tool = ''] = event.split('.');
  if (toolkit.get(tool) && !samples.some(({ name, starts, deniedBy }) => name === tool && (starts || deniedBy)))
    return `a rule names ${tool}, which has no valid sample; add one`;
  return tours.isExhaustive
    ? undefined
    : `the rules have over ${MOST_RULE_STATES} states together; test fewer at a time`;
}

/** Tries a guardrail by itself on the samples that never got as far as it. */
async function shadowOf(given: LoopPathsOptions, { samples }: Profile, index: number): Promise<string | undefined> {
  const denied = samples.filter(({ deniedBy }) => deniedBy);
  const alone = await judgeSamples(trialOf({ ...given, onlyGuardrail: index }), denied);
  const sample = denied.find((_, position) => alone[position]?.deniedBy);
  return sample && `${inWords(sample)}, but ${sample.deniedBy} denies it first`;
}
