// The model is untrained: these runs prove the protocol and the loop's promises, never the quality of an answer.
import { fromLanguageModel } from 'loopchart/ai-sdk';
import { historyFault } from 'loopchart/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { PACKAGES } from '../ai-sdk/models.js';
import { isFinished, MAX_ATTEMPTS, MAX_TOOL_CALLS, MAX_TURNS, type SeededRun, seededRun } from './seeded-run.js';
import { describeWith } from './services.js';

const MIN_RUNS = 50;
const MAX_RUNS = 300;

/** Each row gets its own runs. `tokenLimit` is the name that its protocol gives to the cap on a reply. */
const variants = [
  { style: 'openai', tokenLimit: 'max_tokens' } as const,
  { style: 'responses', tokenLimit: 'max_output_tokens' } as const,
  { style: 'anthropic', tokenLimit: 'max_tokens' } as const,
  ...PACKAGES.filter(({ style }) => style === 'openai').map(({ sdk, create }) => ({ style: sdk, create })),
].flatMap((row) => [false, true].map((stream) => ({ ...row, stream })));

/** Every fifth run has too few tokens for a tool call, so that the server cuts replies short. */
const tokensFor = (seed: number) => (seed % 5 === 0 ? 40 : 200);

function situationsIn(runs: SeededRun[]) {
  const count = (holds: (run: SeededRun) => unknown) => runs.filter(holds).length;
  const endingIn = (cause: string) => count(({ outcome }) => outcome.cause === cause);
  return {
    deniedByName: count(({ ledger }) => ledger.denied.includes('nothing is wiped')),
    deniedByArguments: count(({ ledger }) => ledger.denied.includes('that file is private')),
    executed: count(({ ledger }) => ledger.ran.length > 0),
    done: count(({ outcome }) => outcome.status === 'done'),
    doneAfterRetry: count(({ outcome, ledger }) => outcome.status === 'done' && ledger.verdicts.length > 1),
    completion: endingIn('completion'),
    maxTurns: endingIn('maxTurns'),
    outputLength: endingIn('outputLength'),
  };
}

/** The server ignores `seed` on its Messages route, so there a rare situation may take more runs to come up. */
function areEnough(runs: SeededRun[]): boolean {
  return runs.length >= (Object.values(situationsIn(runs)).includes(0) ? MAX_RUNS : MIN_RUNS);
}

describeWith('llama-server', 'seeded runs against a real model server', (baseUrl) => {
  const send = (messages: unknown[]) =>
    fetch(`${baseUrl}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ messages: [...messages, { role: 'user', content: 'Go on.' }], max_tokens: 1, seed: 1 }),
    });

  it('faces a server that does refuse a bad history', async () => {
    const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{"file": "dra' } };
    const response = await send([
      { role: 'assistant', content: '', tool_calls: [call] },
      { role: 'tool', tool_call_id: 'a', content: 'ok' },
    ]);
    expect(response.ok).toBe(false);
  });

  describe.each(variants)('$style, with stream: $stream', ({ style, stream, tokenLimit, create }) => {
    const runs: SeededRun[] = [];

    beforeAll(async () => {
      for (let seed = 1; !areEnough(runs); seed += 1) {
        const maxOutputTokens = tokensFor(seed);
        const connect = (sending) =>
          create
            ? { provider: fromLanguageModel(create({ baseURL: baseUrl, ...sending })('tiny'), { maxOutputTokens }) }
            : { style, baseUrl, ...sending, requestParams: { [tokenLimit]: maxOutputTokens } };
        runs.push(await seededRun(seed, (sending) => ({ stream, ...connect(sending) })));
      }
    }, 300_000);

    it('meets every situation that the other tests judge', () => {
      const seen = situationsIn(runs);
      console.log(`Of ${runs.length} runs (${style}, stream: ${stream}): ${JSON.stringify(seen)}`);
      for (const [situation, times] of Object.entries(seen)) expect(times, situation).toBeGreaterThan(0);
    });

    it('runs no denied call, and tells the model of each denial', () => {
      for (const { seed, outcome, ledger } of runs) {
        const forbidden = ledger.ran.filter((call) => /wipe|secret/.test(call));
        expect(forbidden, `seed ${seed}`).toEqual([]);
        const told = outcome.result?.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
        const denials = told?.filter((content) => typeof content === 'string' && content.startsWith('denied: '));
        expect(denials, `seed ${seed}`).toEqual(ledger.denied.map((reason) => `denied: ${reason}`));
      }
    });

    it('is done exactly when the work verified', () => {
      for (const { seed, outcome, ledger } of runs) {
        const verified = ledger.verdicts.at(-1) === true && isFinished(ledger);
        expect(outcome.status === 'done', `seed ${seed}`).toBe(verified);
      }
    });

    it('names the true cause of every other ending', () => {
      const evidence: Record<string, (run: SeededRun) => boolean> = {
        completion: ({ ledger }) => ledger.verdicts.length === MAX_ATTEMPTS,
        maxTurns: ({ ledger }) => ledger.responses.length >= MAX_TURNS + ledger.verdicts.length,
        maxToolCalls: ({ ledger }) => ledger.ran.length === MAX_TOOL_CALLS,
        outputLength: ({ seed, outcome }) => (outcome.result?.usage.completionTokens ?? 0) >= tokensFor(seed),
      };
      for (const run of runs.filter(({ outcome }) => outcome.status !== 'done')) {
        const { cause = '', stoppedBy } = run.outcome;
        expect(stoppedBy, `seed ${run.seed}`).toMatch(/^[^{}]+$/);
        expect(evidence[cause]?.(run), `seed ${run.seed}, ${cause}: ${stoppedBy}`).toBe(true);
      }
    });

    it('keeps to its budgets', () => {
      for (const { seed, ledger } of runs) {
        expect(ledger.ran.length, `seed ${seed}`).toBeLessThanOrEqual(MAX_TOOL_CALLS);
        expect(ledger.verdicts.length, `seed ${seed}`).toBeLessThanOrEqual(MAX_ATTEMPTS);
        expect(ledger.responses.length, `seed ${seed}`).toBeLessThanOrEqual(MAX_TURNS * MAX_ATTEMPTS);
      }
    });

    it('sends only requests that the server accepts', () => {
      for (const { seed, outcome, ledger } of runs) {
        expect(ledger.responses, `seed ${seed}`).toEqual(Array(outcome.turns).fill({ status: 200 }));
      }
    });

    it('leaves a history that can be sent again', async () => {
      for (const { seed, outcome } of runs) {
        const messages = outcome.result?.messages ?? [];
        expect(messages.length, `seed ${seed}`).toBeGreaterThan(0);
        // llama-server does not check that each call has one result, as hosted APIs do.
        expect(historyFault(messages), `seed ${seed}`).toBeUndefined();
        const response = await send(messages);
        expect(response.status, `seed ${seed}: ${await response.text()}`).toBe(200);
      }
    });
  });
});
