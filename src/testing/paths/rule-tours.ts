import { toToolResult } from '../../domain/tool-result.js';
import { ANSWER, endOf, MESSAGE, type RuleEvent, startOf } from '../../rules/events.js';
import { allows, mayFinish } from '../../rules/judge.js';
import type { Rule } from '../../rules/rule.js';
import { fingerprintOf, type RuleState } from '../../rules/state.js';
import { step } from '../../rules/step.js';
import { takenBy } from '../coverage/rule-items.js';
import type { Sample } from '../judge-samples.js';
import type { SampleCall } from '../sample-calls.js';
import { SCRIPTED_FAILURE } from '../world/stand-ins.js';

/** The rules' states multiply, and a context may have no end. */
export const MOST_RULE_STATES = 2000;

/** One thing that the rules hear of. */
export type Deed = { sample: Sample; fails?: true } | 'answer' | 'message';

/** What the rules alone say of where the samples can lead. The real machine is then taken there. */
export interface Tours {
  /** Shortest ways to take each transition, to have each rule deny a call and to start each sample. */
  all: Deed[][];
  /** A shortest way to the final reply that is verified. */
  toFinish?: Deed[];
  /** The samples that some tour starts. */
  started: Sample[];
  /** Every state that the samples lead to was visited. */
  isExhaustive: boolean;
}

/** What one rule makes of one deed. */
interface Effect {
  state: RuleState;
  print: string;
  taken: string[];
  isDenied?: boolean;
  /** After it, a final reply would be verified. */
  verifies?: boolean;
}

export function resultOf({ name, result = `A scripted result of ${name}.` }: SampleCall): unknown {
  return result;
}

export function toursOf(rules: readonly Rule[], samples: readonly Sample[]): Tours {
  const usable = samples.filter(({ starts, deniedBy }) => starts || rules.some(({ name }) => name === deniedBy));
  const deeds: Deed[] = [
    ...usable.map((sample) => ({ sample })),
    'answer',
    ...usable.map((sample) => ({ sample, fails: true as const })),
    'message',
  ];
  const known = new Map<string, Effect>();
  const effects = (from: Effect[], deed: Deed): Effect[] =>
    from.map(({ state, print }, index) => {
      const key = `${index} ${deeds.indexOf(deed)} ${print}`;
      if (!known.has(key)) known.set(key, effectOf(rules[index] as Rule, state, deed));
      return known.get(key) as Effect;
    });

  const goals = new Map<unknown, Deed[]>();
  let toFinish: Deed[] | undefined;
  const origin = rules.map((rule) => effectOf(rule, rule.initial.state, 'message'));
  // A Map's iterator visits what is added on the way, so the shorter tours come first.
  const points = new Map([[printOf(origin), { at: origin, tour: [] as Deed[] }]]);
  for (const point of points.values()) {
    for (const deed of rules.length > 0 ? deeds : []) {
      const [at, tour] = [effects(point.at, deed), [...point.tour, deed]];
      const denier = rules.find((_, index) => at[index]?.isDenied);
      const reached = denier
        ? [denier]
        : [...at.flatMap(({ taken }) => taken), ...(typeof deed === 'object' ? [deed.sample] : [])];
      for (const goal of reached) if (!goals.has(goal)) goals.set(goal, tour);
      const isFinish = at.every(({ verifies }) => verifies);
      if (isFinish) toFinish ??= tour;
      if (!denier && points.size < MOST_RULE_STATES && !points.has(printOf(at))) points.set(printOf(at), { at, tour });
    }
  }
  return {
    all: [...new Set(goals.values())],
    toFinish,
    started: usable.filter((sample) => goals.has(sample)),
    isExhaustive: points.size < MOST_RULE_STATES,
  };
}

function printOf(effects: Effect[]): string {
  return effects.map(({ print }) => print).join();
}

function effectOf(rule: Rule, from: RuleState, deed: Deed): Effect {
  const events = eventsOf(deed);
  const effect: Effect = { state: from, print: '', taken: [] };
  effect.isDenied = typeof deed === 'object' && !allows(rule, from, events[0] as RuleEvent);
  for (const event of effect.isDenied ? [] : events) {
    effect.taken.push(...takenBy(rule, effect.state, event));
    const { state, entered } = step(rule, effect.state, event);
    effect.state = state;
    effect.verifies = deed === 'answer' && entered.length === 0 && mayFinish(rule, state);
  }
  return { ...effect, print: fingerprintOf(effect.state) };
}

function eventsOf(deed: Deed): RuleEvent[] {
  if (typeof deed === 'string') return [{ type: deed === 'answer' ? ANSWER : MESSAGE, args: {} }];
  const call = { name: deed.sample.name, args: deed.sample.args ?? {} };
  return [startOf(call), endOf(call, toToolResult(deed.fails ? SCRIPTED_FAILURE : resultOf(deed.sample)))];
}
