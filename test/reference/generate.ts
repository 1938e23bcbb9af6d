import { createHash } from 'node:crypto';
import {
  type Call,
  type Compaction,
  DENIALS,
  PERMITS,
  type Ruling,
  type Scenario,
  type Step,
  type Verdict,
} from './scenario.js';

/** The same seed always gives the same scenario. */
export function generate(seed: number): Scenario {
  const dice = diceFor(seed);
  const { between, maybe, pick, times } = dice;
  const guardrails = between(0, 3);
  // A run dwells on one kind of step, or streaks as long as `retries` and the default `maxTurns` would be rare.
  const habit = pick<Step['kind']>('calls', 'calls', 'calls', 'answer', 'httpError', 'cutOffCalls');
  const steps = times(between(0, pick(4, 7, 14)), (index) =>
    step(dice, maybe(0.5, habit) ?? pick(...KINDS), `r${index}`, guardrails),
  );

  // Budgets lie at, just under or just over what the first few steps use.
  const head = steps.slice(0, between(1, 6));
  const edge = (used: number, least: number) => Math.max(least, used + between(-1, 1));
  const replies = head.filter((each) => 'tokens' in each);
  const tokens = replies.reduce((sum, each) => sum + each.tokens, 0);
  const calls = head.flatMap((each) => (each.kind === 'calls' ? each.calls : [])).filter((each) => !each.invalid);

  const verdict = () =>
    maybe(0.1, pick<Verdict>('throw', 'unusable', 'cancel')) ??
    maybe(0.15, pick<Verdict>('signOff', 'refusedSignOff')) ??
    pick<Verdict>('pass', 'fail', 'fail');
  const scenario: Scenario = {
    steps,
    guardrails,
    asyncGuardrail: maybe(0.4, between(0, 2)),
    inputGuardrail: maybe(0.02, 'prompt' as const) ?? maybe(0.2, pick('nothing', 'nothing', 'steering')),
    hasOutput: maybe(0.25, true),
    verdicts: maybe(0.65, times(between(1, 4), verdict)),
    budget: {
      maxTurns: maybe(0.25, edge(replies.length, 1)),
      maxTokens: maybe(0.25, edge(tokens, 1)),
      maxToolCalls: maybe(0.4, edge(between(0, calls.length), 0)),
    },
    options: {
      maxTurns: maybe(0.1, edge(replies.length, 1)),
      retries: maybe(0.5, between(0, 3)),
      toolConcurrency: maybe(0.2, between(1, 2)),
      stream: maybe(0.15, true),
    },
    answersSingly: maybe(0.5, true),
    resumesElsewhere: maybe(0.5, true),
    cancelledBefore: maybe(0.005, 'run' as const) ?? maybe(0.04, 'resume' as const),
    compaction: maybe(0.12, compaction(dice)),
  };
  if (scenario.compaction) return scenario;
  const [fallbacks, retried] = [maybe(0.3, between(1, 2)), maybe(0.2, between(1, 2))];
  const maxCost = maybe(0.15, edge(Math.ceil(tokens / 2), 0));
  const maxRepeats = maybe(0.4, pick(1, 1, 2));
  // Each valid call has a key of its own, so only a model that keeps making the same mistakes repeats itself.
  for (const each of maxRepeats ? steps : []) {
    if (each.kind !== 'calls' || maybe(0.15, true)) continue;
    for (const call of each.calls) call.invalid = pick('badJson', 'badSchema');
  }
  return { ...scenario, fallbacks, retried, budget: { ...scenario.budget, maxCost, maxRepeats } };
}

function compaction({ between, pick, times }: Dice): Compaction {
  const bulk = pick('nothing', 'results', 'replies', 'replies', 'replies', 'replies');
  const summaries = times(between(0, 3), () =>
    pick('ok', 'empty', 'busy', 'busy', 'forbidden', 'forbidden', 'tooLarge', 'cancel', 'hook'),
  );
  return { bulk, summaries, trigger: bulk === 'nothing' ? 0 : pick('full', 'over', between(0, 2)) };
}

const KINDS = Object.entries({
  calls: 20,
  answer: 10,
  empty: 2,
  httpError: 4,
  lostConnection: 2,
  cutOffCalls: 2,
  cutOffAnswer: 1,
  filtered: 1,
  cancel: 1,
}).flatMap(([kind, weight]) => Array<Step['kind']>(weight).fill(kind as Step['kind']));

function step(dice: Dice, kind: Step['kind'], key: string, guardrails: number): Step {
  const { between, maybe, pick, times } = dice;
  const beforeLLM = maybe(0.008, 'throw' as const);
  if (kind === 'cancel' || kind === 'lostConnection') return { kind, beforeLLM };
  if (kind === 'httpError') {
    const status = maybe(0.1, pick(400, 401, 402, 403, 404, 422)) ?? pick(408, 409, 429, 500, 502, 503);
    return { kind, beforeLLM, status, retryAfterS: maybe(0.08, pick(0, 601)) };
  }
  const replied = {
    beforeLLM,
    afterLLM: maybe(0.008, 'throw' as const),
    tokens: between(0, 9),
    steered: kind === 'empty' ? undefined : maybe(0.07, true as const),
    unfit: maybe(0.3, true as const),
  };
  if (kind !== 'calls' && kind !== 'cutOffCalls') return { kind, ...replied };

  const size = between(1, 4);
  // One call at most ends the run: the cause that wins a race between two is anyone's guess.
  const fatal = maybe(0.06, between(0, size - 1));
  const calls = times(size, (index) => call(dice, `${key}c${index}`, guardrails, index === fatal));
  return { kind, calls, ...replied };
}

function call({ maybe, pick, times }: Dice, key: string, guardrails: number, fatal: boolean): Call {
  const rulings = () => times<Ruling>(guardrails, () => maybe(0.12, pick(...DENIALS)) ?? pick(...PERMITS));
  const asks = maybe(0.2, pick<Call['asks']>('needsApproval', 'needsApproval', 'beforeTool', 'tool'));
  const course = fatal
    ? pick<Partial<Call>>(
        { beforeTool: pick('throw', 'unusable') },
        { afterTool: pick('throw', 'unusable') },
        { tool: 'cancel' },
      )
    : {
        beforeTool: maybe(0.15, pick<Call['beforeTool']>('result', 'args')),
        tool: maybe(0.2, pick<Call['tool']>('throw', 'errorResult')),
        afterTool: maybe(0.1, 'result' as const),
      };
  return {
    key,
    invalid: maybe(0.15, pick<Call['invalid']>('unknownTool', 'badJson', 'badSchema')),
    rulings: rulings(),
    ...(asks && {
      asks,
      answer: maybe(0.9, pick('grant', 'grant', 'edit', 'refuse')),
      rulingsLater: maybe(0.3, rulings()),
    }),
    ...course,
  };
}

type Dice = ReturnType<typeof diceFor>;

function diceFor(seed: number) {
  // A hash of any length is a seeded stream in which neighbouring seeds have nothing in common.
  const bytes = createHash('shake128', { outputLength: 8192 }).update(String(seed)).digest();
  let used = 0;
  const roll = () => bytes.readUInt16BE(2 * used++) / 2 ** 16;
  const between = (least: number, most: number) => least + Math.floor(roll() * (most - least + 1));
  return {
    between,
    maybe: <T>(chance: number, value: T) => (roll() < chance ? value : undefined),
    pick: <const T>(...values: T[]) => values[between(0, values.length - 1)] as T,
    times: <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index)),
  };
}
