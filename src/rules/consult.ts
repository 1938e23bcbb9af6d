import type { StateValue } from 'xstate';
import { copy, defined, type Fields, isSameJson } from '../internal/json.js';
import { INSTRUCTED, type RuledCall, type RuleEvent, startOf } from './events.js';
import { combined, denialOf, objectionOf, phaseOf } from './judge.js';
import { mayOverlap } from './overlap.js';
import { activeIn } from './parts.js';
import type { Rule } from './rule.js';
import { nameOfState, type Phase, phaseIn, type RuleState } from './state.js';
import { step } from './step.js';

/** An agent's rules, and what they need to know of the agent. */
export interface Rulebook {
  rules: readonly Rule[];
  /** The names of its tools. */
  tools: readonly string[];
  /** A hook may change a call's arguments after the call has been judged. */
  mayChangeArgs: boolean;
}

/** How one rule stands in a run. */
export interface Standing {
  state: RuleState;
  /** The ids of the states whose instructions the model has yet to be given. */
  due: string[];
}

/** All that the chart ever asks of its rules. Like the ruling, it is JSON, so the machines may be in another process. */
export interface Consultation {
  /** From the last ruling, one for each rule. Without them, the rules begin afresh. */
  standings?: Standing[];
  /** What has happened since. */
  events: RuleEvent[];
  /** A call to judge, and the calls of its reply that go first and have no result yet. */
  call?: RuledCall & { beside: RuledCall[] };
  /** The model has given a final reply. */
  isAnswered: boolean;
}

export interface Ruling extends Omit<Phase, 'instructions'> {
  standings: Standing[];
  changes: RuleChange[];
  /** What the model must be told before its next turn. */
  instructions: { rule: string; text: string }[];
  /** Why the final reply cannot end the run. */
  objection?: string;
  call?: CallRuling;
}

export type CallRuling = { verdict: 'allow' | 'wait' } | ({ verdict: 'deny' } & RuleDenial);

export interface RuleDenial {
  rule: string;
  state: string;
  reason: string;
}

/** A rule has moved. As a run begins or resumes, one with no `from` and no `event` says where the rule stands. */
export interface RuleChange {
  rule: string;
  /** The state in words, such as `review.open`. It equals `from` if only the context has changed. */
  state: string;
  from?: string;
  /** The type of the event that moved it. */
  event?: string;
  value: StateValue;
  context: Fields;
}

/** Brings the rules up to date, and says what follows from where they then stand. */
export function consult(book: Rulebook, { standings: before, events, call, isAnswered }: Consultation): Ruling {
  const { rules } = book;
  const standings = before ? [...before] : rules.map(({ initial }) => ({ state: initial.state, due: initial.entered }));
  const changes: RuleChange[] = [];
  // The arguments are the log's own, and a rule is the user's code.
  for (const event of copy(events)) {
    for (const [index, rule] of rules.entries()) {
      const from = standings[index] as Standing;
      const to = follow(rule, from, event);
      standings[index] = to;
      if (!before || to.state === from.state || isSameJson(to.state, from.state)) continue;
      changes.push({ ...changeTo(rule, to), from: nameOfState(from.state), event: event.type });
    }
  }

  const each = <Found>(read: (rule: Rule, standing: Standing) => Found): Found[] =>
    rules.map((rule, index) => read(rule, standings[index] as Standing));
  const objections = isAnswered
    ? each((rule, { state }) => objectionOf(rule, state, shownTools(book, standings)) ?? []).flat()
    : [];
  return defined({
    standings,
    changes: before ? changes : each(changeTo),
    instructions: each(instructionsOf).flat(),
    objection: objections.join('\n') || undefined,
    call: call && judge(book, standings, call),
    ...combined(each((rule, { state }) => phaseOf(rule, state))),
  });
}

function follow(rule: Rule, { state, due }: Standing, event: RuleEvent): Standing {
  if (event.type === INSTRUCTED && event.args.rule === rule.name) return { state, due: [] };
  const { state: next, entered } = step(rule, state, event);
  return { state: next, due: entered.length > 0 ? [...new Set([...due, ...entered])] : due };
}

function changeTo({ name }: Rule, { state }: Standing): RuleChange {
  return { rule: name, state: nameOfState(state), value: state.value, context: state.context };
}

/** A phase that was left again before the model's next turn has nothing to say. */
function instructionsOf({ name, machine }: Rule, { state, due }: Standing): Ruling['instructions'] {
  const phases = activeIn(machine.root, state.value).filter(({ id }) => due.includes(id));
  const text = phases.map((phase) => phaseIn(phase).instructions).join('\n\n');
  return text ? [{ rule: name, text }] : [];
}

function judge(book: Rulebook, standings: Standing[], { beside, ...call }: Required<Consultation>['call']): CallRuling {
  const open = ({ name, args }: RuledCall) => (book.mayChangeArgs ? { name } : { name, args });
  const mayStart = (rule: Rule, index: number): boolean =>
    mayOverlap(rule, (standings[index] as Standing).state, open(call), beside.map(open));
  if (!book.rules.every(mayStart)) return { verdict: 'wait' };
  const denial = firstDenial(book, standings, call);
  return denial ? { verdict: 'deny', ...denial } : { verdict: 'allow' };
}

/** One rule must not recommend a tool that another's phase hides. */
function shownTools({ rules, tools }: Rulebook, standings: Standing[]): readonly string[] {
  const phases = rules.flatMap((rule, index) =>
    rule.limitsTools ? phaseOf(rule, (standings[index] as Standing).state) : [],
  );
  return combined([{ tools }, ...phases]).tools ?? tools;
}

/** The first rule that does not let this call start, if any. */
export function firstDenial(book: Rulebook, standings: Standing[], call: RuledCall): RuleDenial | undefined {
  const tools = shownTools(book, standings);
  for (const [index, rule] of book.rules.entries()) {
    const { state } = standings[index] as Standing;
    const reason = denialOf(rule, state, startOf(copy(call)), tools);
    if (reason !== undefined) return { rule: rule.name, state: nameOfState(state), reason };
  }
  return undefined;
}
