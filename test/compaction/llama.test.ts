// The model is untrained: these runs prove the protocol and the sizes, never the quality of a summary.
import { agent, createToolkit, defineTool } from 'loopchart';
import { describe, expect, it } from 'vitest';
import { describeWith } from '../live/services.js';
import { pageOf } from './job.js';
import { STYLES } from './server.js';

const WINDOW = 4096;
const PAGES = 12;

/** A job that is done once enough pages are read. The model gets there by chance, with a seed for each request. */
async function readPages(baseUrl, style, options, history) {
  let pages = 0;
  const statuses = [];
  const read = defineTool({ name: 'read', description: 'Reads a page', run: () => pageOf(pages++, 500) });
  const verify = () => ({ ok: pages >= PAGES, reason: 'More.' });
  const seededFetch = async (url, init) => {
    const body = JSON.stringify({ ...JSON.parse(init.body), seed: statuses.length });
    const response = await fetch(url, { ...init, body });
    statuses.push(response.status);
    return response;
  };
  const loop = agent('reader', { completion: { verify, maxAttempts: 200 }, budget: { maxTurns: 100 } }).loop(
    {
      baseUrl,
      style,
      model: 'tiny',
      fetch: seededFetch,
      // llama-server closes the socket after a stream, though it advertises keep-alive.
      headers: { connection: 'close' },
      requestParams: { [style === 'responses' ? 'max_output_tokens' : 'max_tokens']: 400 },
      retries: 8,
      retryBaseMs: 1,
      ...options,
    },
    await createToolkit({ builtins: false, extraTools: [read] }),
  );
  const events = [];
  for await (const event of loop.stream('Read.', { history })) events.push(event);
  const compactions = events.filter(({ type }) => type === 'compaction');
  const { usage } = events.find(({ type }) => type === 'usage');
  return {
    usage,
    outcome: events.at(-1).outcome,
    compactions,
    refusals: statuses.filter((status) => status !== 200).length,
  };
}

describeWith('a small llama-server', 'compaction against llama-server, with 4,096 tokens', (baseUrl) => {
  describe.each(STYLES)('in the style %s', { timeout: 120_000 }, (style) => {
    it('is needed for the job', async () => {
      const { outcome } = await readPages(baseUrl, style, {});
      expect(outcome.error?.code ?? outcome.cause).toMatch(/^(context_overflow|outputLength)$/);
    });

    it.each([
      ['it is told', { compaction: { windowTokens: WINDOW }, stream: true }],
      ['it learns', { compaction: true, stream: false }],
    ])('finishes the job in a window that %s', async (_, options) => {
      const { outcome, compactions, refusals } = await readPages(baseUrl, style, options);
      expect(outcome.stoppedBy).toBeUndefined();
      expect(compactions.some(({ summarized }) => summarized)).toBe(true);
      expect(compactions.at(-1).tokens.window).toBeCloseTo(WINDOW, -1);
      expect(refusals).toBeLessThanOrEqual(1);
    });
  });

  // In its other styles, the server calls such a reply complete.
  describe.each(['openai'])('in the style %s', { timeout: 120_000 }, (style) => {
    it("learns the window from a reply that meets the window's end", async () => {
      const old = (chars) => [
        { role: 'user', content: 'Hello.' },
        { role: 'assistant', content: 'x'.repeat(chars) },
        { role: 'user', content: 'Go on.' },
        { role: 'assistant', content: 'Yes.' },
      ];
      const { usage } = await readPages(baseUrl, style, { maxTurns: 1 }, old(1));
      const history = old(WINDOW - usage.promptTokens - 1);
      const { outcome, compactions, refusals } = await readPages(
        baseUrl,
        style,
        { maxTurns: 1, compaction: true },
        history,
      );
      expect([outcome.cause, refusals]).toEqual(['maxTurns', 0]);
      expect(compactions[0].tokens.window).toBeCloseTo(WINDOW, -1);
    });
  });
});
