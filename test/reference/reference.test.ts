import { CAUSES } from 'loopchart';
import { beforeAll, describe, expect, it } from 'vitest';
import { agrees, judge, type Played, playSeeds, tally } from './compare.js';
import { generate } from './generate.js';
import { predict, type Reading } from './model.js';
import { play } from './play.js';
import type { Call, Scenario } from './scenario.js';

const COUNT = 2000;

let played: Played[];
let reading: Reading;
let disagreements: Played[];

beforeAll(async () => {
  played = await playSeeds(COUNT);
  ({ reading, disagreements } = judge(played));
}, 600_000);

describe('the loop and the reference model', () => {
  it(`agree on ${COUNT} seeded scenarios`, () => {
    expect(played).toHaveLength(COUNT);
    const first = disagreements.slice(0, 3).map((run) => ({ ...run, reference: predict(generate(run.seed), reading) }));
    expect(first, `For the scenarios, run: npm run test:reference -- ${COUNT}`).toEqual([]);
  });

  const notPlayed = ['maxWallMs', 'timeout', 'store'];
  it.each(['done', ...CAUSES.filter((cause) => !notPlayed.includes(cause))])('often meet the ending %s', (ending) => {
    expect(tally(played)[ending]).toBeGreaterThanOrEqual(20);
  });

  it('settle the open points as the docs page says', () => {
    expect(reading).toMatchObject({
      tokensNamedBeforeTurns: true,
      toolCallsNamedBeforeOthers: true,
      emptyReplySpendsTokens: true,
    });
    for (const point of ['surplusEndsBeforePause', 'waitingCallHoldsBudget', 'hookResultSpendsBudget']) {
      expect(reading).not.toHaveProperty(point);
    }
  });
});

describe('the comparison', () => {
  const oneMore = (limit: number | undefined) => (limit === undefined ? undefined : limit + 1);
  const inBudget = (field: keyof NonNullable<Scenario['budget']>) => (scenario: Scenario) => {
    scenario.budget = { ...scenario.budget, [field]: oneMore(scenario.budget?.[field]) };
  };
  const inCalls = (change: (call: Call) => Partial<Call>) => (scenario: Scenario) => {
    for (const step of scenario.steps) {
      for (const call of 'calls' in step ? step.calls : []) Object.assign(call, change(call));
    }
  };

  // The loop is given a changed scenario, and so behaves as a loop with that fault would on the true one.
  it.each<[string, (scenario: Scenario) => unknown]>([
    ['takes a turn too many', inBudget('maxTurns')],
    ['spends a token too many', inBudget('maxTokens')],
    ['runs a call too many', inBudget('maxToolCalls')],
    ['pays for a reply too many', inBudget('maxCost')],
    ['allows a repeat too many', inBudget('maxRepeats')],
    ['leaves a fallback out', (scenario) => Object.assign(scenario, { fallbacks: scenario.fallbacks && 1 })],
    ['does not go on at a retry', (scenario) => Object.assign(scenario, { retried: 0 })],
    ['makes an attempt too many', ({ verdicts }) => verdicts?.push('fail')],
    ['retries once too often', ({ options = {} }) => Object.assign(options, { retries: oneMore(options.retries) })],
    ['skips the verifier', (scenario) => Object.assign(scenario, { verdicts: undefined })],
    ['asks the first guardrail alone', (scenario) => Object.assign(scenario, { guardrails: 1 })],
    ['does not vet a granted call again', inCalls(() => ({ rulingsLater: [] }))],
    ['runs a refused call', inCalls(({ answer }) => ({ answer: answer && 'grant' }))],
    ['runs an invalid call', inCalls(() => ({ invalid: undefined }))],
  ])('catches a loop that %s', async (_, addFault) => {
    let caught = false;
    for (let seed = 1; seed <= COUNT && !caught; seed++) {
      const faulty = generate(seed);
      addFault(faulty);
      caught = !agrees(predict(generate(seed), reading), await play(faulty));
    }
    expect(caught).toBe(true);
  });

  it('notices a difference in any one field', () => {
    const ending = { status: 'error', cause: 'hook', attempts: 1, turns: 1, requests: 1, ran: ['a'] };
    const agreesWith = (change: object) => agrees({ ...ending, racing: ['b'] }, { ...ending, ...change });
    expect([{}, { ran: ['b', 'a'] }].map(agreesWith)).toEqual([true, true]);
    const changes = [{ status: 'done' }, { cause: 'model' }, { attempts: 2 }, { turns: 2 }, { requests: 2 }];
    const otherTools = [[], ['b'], ['a', 'a'], ['a', 'b', 'b'], ['a', 'c']].map((ran) => ({ ran }));
    expect([...changes, ...otherTools].filter(agreesWith)).toEqual([]);
  });
});

describe('corners that few seeds reach', () => {
  const refused: Call = { key: 'a', asks: 'needsApproval', answer: 'refuse' };
  const afterPause = (...calls: Call[]): Scenario => ({
    steps: [{ kind: 'calls', calls, tokens: 2 }],
    cancelledBefore: 'resume',
  });

  it.each<[string, Scenario]>([
    ['an aborted resume is cancelled, though a request is open', afterPause(refused, { key: 'b', asks: 'tool' })],
    ['an aborted resume is cancelled, though a budget is spent', { ...afterPause(refused), budget: { maxTurns: 1 } }],
    ['an empty reply is no turn, though afterLLM throws', { steps: [{ kind: 'empty', afterLLM: 'throw', tokens: 2 }] }],
  ])('%s', async (_, scenario) => {
    const { racing, ...predicted } = predict(scenario, { afterLLMSeesEmptyReply: true });
    expect(await play(scenario)).toEqual(predicted);
  });
});
