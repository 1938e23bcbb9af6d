import { aBoolean, anIntegerFrom, anObject, aString, type Check, listOf, oneOf, shape } from '../../internal/check.js';
import type { Fields } from '../../internal/json.js';
import { priceOf } from '../../machines/budgets/prices.js';
import { SAMPLE_FIELDS, type SampleCall } from '../sample-calls.js';
import type { Subject } from './build.js';

export const LONG_REPLY_CHARS = 20_000;

export const REPLY_FAULTS = [
  'empty',
  'cutOff',
  'filtered',
  'http429',
  'http500',
  'http400',
  'networkError',
  'misfit',
  'overflow',
] as const;
export const CALL_FAULTS = ['toolFails', 'toolThrows', 'toolAsks', 'badJson'] as const;
export const ANSWER_FAULTS = ['refused', 'unanswered'] as const;
export const VERDICT_FAULTS = ['rejected', 'verifierThrows', 'verifierAsks'] as const;
export const INTERRUPTIONS = [
  'crash',
  'crashAfterWrite',
  'cancel',
  'storeFails',
  'timerFires',
  'clockJumps',
  'message',
  'deniedMessage',
] as const;
export const ANSWER_ROUTES = ['resume', 'waitFor'] as const;
export const MISHAPS = [
  ...REPLY_FAULTS,
  ...CALL_FAULTS,
  ...ANSWER_FAULTS,
  ...VERDICT_FAULTS,
  ...INTERRUPTIONS,
  'edited',
  'summaryFails',
] as const;

/** Something that can go wrong in a scenario. */
export type Mishap = (typeof MISHAPS)[number];

/** All that the outside world does to one run. Whatever it leaves out goes well. */
export interface Scenario {
  /** The run has a store, and so can crash. */
  store?: boolean;
  /** How requests are answered; by default, with an `answer` event. */
  answerBy?: (typeof ANSWER_ROUTES)[number];
  /** One for each model call. After the last, the model gives a final reply. */
  turns?: ScenarioTurn[];
}

/** A model call's reply, and what happens from that call until the next. */
export interface ScenarioTurn {
  /** With none, it is a final reply. */
  calls?: ScenarioCall[];
  text?: string;
  /** How many characters of prose come with the calls, to fill the context window. */
  padding?: number;
  tokens?: number;
  /** Each summary from this model call until the next is refused. */
  summary?: 'summaryFails';
  fault?: (typeof REPLY_FAULTS)[number];
  verdict?: (typeof VERDICT_FAULTS)[number];
  /** What becomes of the sign-off that the verifier asks for; by default it is granted. */
  answer?: (typeof ANSWER_FAULTS)[number];
  /** Each time that several things are under way, the next number picks the one that finishes; the oldest is 0. */
  order?: number[];
  interruptions?: Interruption[];
}

/** `after` counts the things that have finished in this turn; 0 by default. */
export type Interruption = { by: (typeof INTERRUPTIONS)[number]; after?: number };

export interface ScenarioCall extends SampleCall {
  fault?: (typeof CALL_FAULTS)[number];
  /** What becomes of its requests; by default they are granted. */
  answer?: (typeof ANSWER_FAULTS)[number];
  /** The arguments that the answer to its first request gives. */
  edit?: Fields;
}

const aTurn = shape({
  calls: listOf(
    shape({ ...SAMPLE_FIELDS, fault: oneOf(CALL_FAULTS), answer: oneOf(ANSWER_FAULTS), edit: anObject }, ['name']),
  ),
  text: aString,
  padding: anIntegerFrom(0),
  tokens: anIntegerFrom(0),
  summary: oneOf(['summaryFails']),
  fault: oneOf(REPLY_FAULTS),
  verdict: oneOf(VERDICT_FAULTS),
  answer: oneOf(ANSWER_FAULTS),
  order: listOf(anIntegerFrom(0)),
  interruptions: listOf(shape({ by: oneOf(INTERRUPTIONS), after: anIntegerFrom(0) }, ['by'])),
});

/** The mishaps that cannot befall this agent, each with what it lacks. */
export function ruledOutBy({ spec, options }: Subject): Map<unknown, string> {
  const { output, inputGuardrails = [], completion } = spec;
  const lacks = new Map<unknown, string>();
  if (!output) lacks.set('misfit', 'spec.output');
  if (inputGuardrails.length === 0) lacks.set('deniedMessage', 'spec.inputGuardrails');
  if (!completion?.verify) lacks.set('verifierAsks', 'spec.completion.verify');
  if (!options.compaction) lacks.set('overflow', 'options.compaction').set('summaryFails', 'options.compaction');
  return lacks;
}

/** The prompt tokens that spend `maxCost`, if any can. */
export function tokensCosting({ spec, options, model }: Subject): number | undefined {
  const tokens = Math.ceil(((spec.budget?.maxCost ?? Infinity) * 1e6) / (priceOf(model, options.prices)?.input ?? 0));
  // One more, against a rounding error.
  return Number.isSafeInteger(tokens) ? tokens + 1 : undefined;
}

export const needsStore = ({ by }: { by: Mishap }): boolean =>
  by === 'crash' || by === 'crashAfterWrite' || by === 'storeFails';

/** The same scenario, less the interruptions that cannot happen in it. */
export function playable(scenario: Scenario): Scenario {
  if (scenario.store || !scenario.turns) return scenario;
  const turns = scenario.turns.map(({ interruptions = [], ...turn }) => {
    const kept = interruptions.filter((each) => !needsStore(each));
    return kept.length > 0 ? { ...turn, interruptions: kept } : turn;
  });
  return { ...scenario, turns };
}

export const aScenario: Check = shape({ store: aBoolean, answerBy: oneOf(ANSWER_ROUTES), turns: listOf(aTurn) });
