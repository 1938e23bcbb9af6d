import type * as FastCheck from 'fast-check';
import { toJson } from '../../internal/json.js';
import type { SampleCall } from '../sample-calls.js';
import {
  ANSWER_FAULTS,
  ANSWER_ROUTES,
  CALL_FAULTS,
  INTERRUPTIONS,
  LONG_REPLY_CHARS,
  type Mishap,
  REPLY_FAULTS,
  type Scenario,
  VERDICT_FAULTS,
} from '../world/scenario.js';

/** What scenarios are made of. */
export interface Ingredients {
  calls: readonly SampleCall[];
  texts: readonly string[];
  without: readonly unknown[];
  /** The numbers of tokens that spend a budget. */
  budgets: readonly number[];
}

/** fast-check is an optional peer, so it is loaded only when it is needed. */
export async function loadFastCheck(): Promise<typeof FastCheck> {
  try {
    return await import('fast-check');
  } catch (cause) {
    throw new Error('explore needs the package fast-check; install it with `npm install --save-dev fast-check`.', {
      cause,
    });
  }
}

/** Most of each scenario goes well, or few runs would get far enough to be interesting. */
export function scenarios(
  fc: typeof FastCheck,
  { calls, texts, without, budgets }: Ingredients,
): FastCheck.Arbitrary<Scenario> {
  const never = fc.constant(undefined);
  const sometimes = <T>(
    percent: number,
    arbitrary: FastCheck.Arbitrary<T> | undefined,
  ): FastCheck.Arbitrary<T | undefined> =>
    arbitrary
      ? fc.oneof({ withCrossShrink: true }, { arbitrary: never, weight: 100 - percent }, { arbitrary, weight: percent })
      : never;
  const anyOf = <T>(choices: readonly T[]): FastCheck.Arbitrary<T> | undefined =>
    choices.length > 0 ? fc.constantFrom(...choices) : undefined;
  const mishap = <T extends Mishap>(choices: readonly T[]): FastCheck.Arbitrary<T> | undefined =>
    anyOf(choices.filter((choice) => !without.includes(choice)));
  const upTo = <T>(maxLength: number, item: FastCheck.Arbitrary<T> | undefined): FastCheck.Arbitrary<T[]> | undefined =>
    item && fc.array(item, { minLength: 1, maxLength, size: 'max' });

  const sample = anyOf(calls);
  const edit = sometimes(30, mishap(['edited']) && fc.nat(calls.length));
  const call =
    sample &&
    fc
      .tuple(sample, sometimes(30, mishap(CALL_FAULTS)), sometimes(30, mishap(ANSWER_FAULTS)), edit)
      .map(([sampled, fault, answer, pick]) => {
        // An approver gives the arguments of another sample of the same tool.
        const others = calls.filter((other) => other.name === sampled.name && other !== sampled);
        const other = pick === undefined ? undefined : others[pick % others.length];
        return { ...sampled, fault, answer, edit: other && (other.args ?? {}) };
      });
  const by = mishap(INTERRUPTIONS);
  const overflow = mishap(['overflow']);
  const turn = fc.record({
    calls: sometimes(65, upTo(3, call)),
    text: anyOf(texts) ?? never,
    tokens: sometimes(25, anyOf(budgets.flatMap((most) => (most > 0 ? [Math.ceil(most / 2), most - 1, most] : [])))),
    // A compaction takes a long conversation and then an overflow, so both are common where they can happen.
    padding: sometimes(50, overflow && fc.constant(LONG_REPLY_CHARS)),
    fault: overflow
      ? sometimes(30, fc.oneof(overflow, mishap(REPLY_FAULTS) ?? overflow))
      : sometimes(15, mishap(REPLY_FAULTS)),
    summary: sometimes(20, mishap(['summaryFails'])),
    // Only a rejection lets the run go on, so it is the likelier.
    verdict: sometimes(70, mishap(['rejected', 'rejected', 'rejected', ...VERDICT_FAULTS])),
    answer: sometimes(40, mishap(['verifierAsks']) && mishap(ANSWER_FAULTS)),
    order: sometimes(50, upTo(5, fc.nat(3))),
    interruptions: sometimes(45, upTo(3, by && fc.record({ by, after: fc.nat(7) }))),
  });
  return fc
    .record({
      store: sometimes(70, fc.constant(true)),
      answerBy: sometimes(60, anyOf(ANSWER_ROUTES)),
      turns: fc.array(turn, { minLength: 1, maxLength: 8, size: 'max' }),
    })
    .map((scenario) => toJson(scenario));
}
