import { agent, createLoopMachine, memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, test, vi } from 'vitest';
import { createActor, createMachine, fromPromise, toPromise } from 'xstate';
import { signingClaude } from '../providers/claude.js';
import { deferred, play, throwing, tool } from '../support/loop.js';
import { pageOf, reads, runJob, setUpJob, TASK } from './job.js';
import { namesItsSize, namesNoSize, STYLES } from './server.js';

/** A history whose bulk is the model's own words, which hiding leaves as they are. */
const talk = (exchanges, chars = 1200) =>
  [...Array(exchanges).keys()].flatMap((at) => [
    { role: 'user', content: `Question ${at}?` },
    { role: 'assistant', content: pageOf(at, chars) },
  ]);
const FULL = { history: talk(10, 1260), turns: 0, charsPerToken: 4 };
const OVER = { history: talk(14), turns: 0 };
const kindsOf = (model) => model.calls.map(({ kind }) => kind);
const tokensOf = (calls) => calls.reduce((sum, { tokens }) => sum + tokens + 10, 0);

describe('a summary', () => {
  test('counts in usage and metrics, and is no turn', async () => {
    const metrics = [];
    const { outcome, model, events } = await runJob({ ...FULL, options: { onMetric: (each) => metrics.push(each) } });
    expect(kindsOf(model)).toEqual(['summary', 'turn']);
    expect(outcome.result).toMatchObject({ turns: 1, usage: { totalTokens: tokensOf(model.calls) } });
    expect(metrics.filter(({ event }) => event === 'llm').map(({ purpose }) => purpose)).toEqual([
      'summary',
      undefined,
    ]);
    expect(events.filter(({ type }) => type === 'text').map(({ text }) => text)).toEqual(['All read.']);
    expect(outcome.result.messages).toHaveLength(FULL.history.length + 3);
  });

  test('that fails after it has streamed discards nothing, and is paid for', async () => {
    const options = { stream: true, hooks: { afterLLM: throwing(new Error('No.')) } };
    const { outcome, model, events } = await runJob({ ...FULL, options });
    expect(events.filter(({ type }) => type === 'discard')).toEqual([]);
    expect([outcome.cause, outcome.result.usage.totalTokens]).toEqual(['hook', tokensOf(model.calls)]);
  });

  test('counts against maxTokens', async () => {
    const { outcome, model } = await runJob({ ...FULL, spec: { budget: { maxTokens: 100 } } });
    expect([outcome.cause, kindsOf(model)]).toEqual(['maxTokens', ['summary']]);
  });

  test('is made from results that were hidden, and from the summary before', async () => {
    const { model } = await runJob({ turns: 70, summary: (index) => reply.text(`Summary ${index}.`) });
    const [first, second] = model.of('summary');
    expect(first.prompt).toContain('page 0 begins');
    expect(second.prompt).toContain('Summary 0.');
    expect(second.prompt).toContain(TASK);
    expect(second.prompt).not.toContain('page 0 begins');
  });

  test.each([
    ['is given', { windowTokens: 4000 }, namesItsSize],
    ['an error names', true, namesItsSize],
    ['no error names', true, namesNoSize],
  ])('takes in a history of many windows, piece by piece, in a window that %s', async (_, compaction, words) => {
    const { outcome, model } = await runJob({ history: talk(100), turns: 0, options: { compaction }, words });
    const read = [...model.of('summary'), ...model.of('turn')].map(({ prompt }) => prompt).join();
    expect(outcome.status).toBe('done');
    expect([...Array(100).keys()].filter((at) => !read.includes(`page ${at} ends`))).toEqual([]);
  });

  test('is asked for with less, and in the same window, if its own call overflows', async () => {
    const summary = (index) => (index === 0 ? reply.httpError(400, namesItsSize(4100, 4000)) : reply.text('Short.'));
    const { outcome, model, compactions } = await runJob({ ...FULL, summary });
    expect(outcome.status).toBe('done');
    expect(model.calls[1].tokens).toBeLessThan(model.calls[0].tokens * 0.8);
    expect(compactions.at(-1).tokens.window).toBe(4000);
  });

  test('is cut if it runs on', async () => {
    const { outcome, model } = await runJob({ ...OVER, summary: () => reply.text('On and on. '.repeat(9000)) });
    expect([outcome.status, model.of('refused')]).toEqual(['done', []]);
  });

  test('is left out of the event under holdText', async () => {
    const { compactions, events } = await runJob({ ...FULL, options: { holdText: true, stream: true } });
    expect(compactions).toMatchObject([{ summarized: true }]);
    expect(JSON.stringify(events)).not.toContain('The work so far');
  });

  test('passes through the hooks, so that what one redacts is not sent', async () => {
    const seen = [];
    const redact = (message) => (message.role === 'assistant' ? { ...message, content: 'Redacted.' } : message);
    const hooks = {
      beforeLLM: ({ messages, purpose }) =>
        purpose && { messages: messages.map(redact), model: 'cheap', toolChoice: 'required' },
      afterLLM: ({ purpose }) => seen.push(purpose),
    };
    const { model } = await runJob({ ...FULL, options: { hooks } });
    expect(model.calls[0].prompt).not.toContain('lorem');
    expect(model.calls[0].body.model).toBe('cheap');
    expect(model.calls[0].body).not.toHaveProperty('tool_choice');
    expect(seen).toEqual(['summary', undefined]);
  });

  test('is written by a provided callModel', async () => {
    const { worker, options, toolkit, model } = await setUpJob();
    const purposes = [];
    const callModel = fromPromise(async ({ input }) => {
      purposes.push(input.purpose);
      return { message: { role: 'assistant', content: 'Mine.' } };
    });
    const machine = createLoopMachine(worker, options, toolkit).provide({ actors: { callModel } });
    const outcome = await toPromise(createActor(machine, { input: { prompt: TASK, history: FULL.history } }).start());
    expect([outcome.status, purposes, model.calls]).toEqual(['done', ['summary', undefined], []]);
  });

  test.each([
    ['its logic', (real) => ({ ...real })],
    ['its function', (real) => fromPromise((args) => real.config(args))],
    [
      'a child',
      (real) => fromPromise(({ input, self }) => toPromise(createActor(real, { input, parent: self }).start())),
    ],
  ])('is written by a provided callModel that wraps the real one, as %s', async (_, wrap) => {
    const purposes = [];
    const hooks = { beforeLLM: ({ purpose }) => void purposes.push(purpose) };
    const summary = (index) => (index ? reply.text('Short.') : reply.httpError(503, 'Busy.'));
    const given = { hooks, retryBaseMs: 1, stream: true };
    const { worker, options, toolkit, model } = await setUpJob({ turns: 0, summary, options: given });
    const machine = createLoopMachine(worker, options, toolkit);
    const callModel = wrap(machine.implementations.actors.callModel);
    const actor = createActor(machine.provide({ actors: { callModel } }), {
      input: { prompt: TASK, history: FULL.history },
    });
    let shown = '';
    actor.on('text', ({ text }) => (shown += text));
    expect((await toPromise(actor.start())).status).toBe('done');
    expect([kindsOf(model), purposes]).toEqual([
      ['summary', 'summary', 'turn'],
      ['summary', 'summary', undefined],
    ]);
    expect([model.calls.at(-1).prompt.includes('Short.'), shown.includes('Short.')]).toEqual([true, false]);
  });

  test('is stopped by a cancel, when a provided callModel writes it', async () => {
    const { worker, options, toolkit } = await setUpJob();
    const signals = [];
    const callModel = fromPromise(({ signal }) => new Promise(() => signals.push(signal)));
    const machine = createLoopMachine(worker, options, toolkit).provide({ actors: { callModel } });
    const actor = createActor(machine, { input: { prompt: TASK, history: FULL.history } }).start();
    await expect.poll(() => signals.length, { timeout: 20_000 }).toBe(1);
    actor.send({ type: 'cancel' });
    expect([(await toPromise(actor)).cause, signals[0].aborted]).toEqual(['cancelled', true]);
  });
});

describe('a summary that fails', () => {
  const forbidden = () => reply.httpError(403, 'No summaries.');

  test.each([reply.httpError(503, 'Busy.'), reply.text('')])('is tried again (%#)', async (failure) => {
    const { outcome, model } = await runJob({ ...FULL, summary: (index) => (index ? reply.text('Short.') : failure) });
    expect(kindsOf(model)).toEqual(['summary', 'summary', 'turn']);
    expect(outcome.status).toBe('done');
  });

  test('is reported, and the run goes on with all that it had while that fits', async () => {
    const { outcome, model, compactions, last } = await runJob({ ...FULL, turns: 2, chars: 120, summary: forbidden });
    expect(kindsOf(model)).toEqual(['summary', 'turn', 'turn', 'turn']);
    expect(compactions).toMatchObject([{ summarized: false, error: { status: 403 } }]);
    expect(last).toContain(pageOf(0, 1260));
    expect(outcome.status).toBe('done');
  });

  test('stops a run that cannot do without, which can be resumed', async () => {
    const store = memoryStore();
    const summary = (index) => (index ? reply.text('Short.') : forbidden());
    const { outcome, loop } = await runJob({ ...OVER, summary, options: { store } });
    expect(outcome).toMatchObject({ status: 'error', cause: 'model', error: { status: 403 } });
    expect(outcome.stoppedBy).toContain('without a summary');
    expect(outcome.result.messages.slice(1, -1)).toEqual(OVER.history);
    expect((await loop.resume(outcome.runId, { retry: true })).status).toBe('done');
  });

  test('is given up if each call for it overflows', async () => {
    const { outcome, model } = await runJob({ ...OVER, summary: () => reply.httpError(400, namesItsSize(4100, 4000)) });
    expect(outcome.error.code).toBe('context_overflow');
    expect(model.calls.length).toBeLessThan(10);
  });

  test('ends the run if a hook is at fault', async () => {
    const { outcome } = await runJob({ ...FULL, options: { hooks: { beforeLLM: throwing(new Error('No.')) } } });
    expect(outcome).toMatchObject({ cause: 'hook', stoppedBy: 'the beforeLLM hook failed: No.' });
  });
});

describe('during a summary', () => {
  async function stalled(options) {
    const asked = deferred();
    const job = await setUpJob({ options, summary: () => (asked.resolve(), reply.stall()) });
    const canceller = new AbortController();
    const ending = job.loop.run(TASK, { history: FULL.history, signal: canceller.signal });
    await asked.promise;
    return { ending, canceller, signal: job.model.requests[0].signal };
  }

  test('a cancel ends the run and the call', async () => {
    const { ending, canceller, signal } = await stalled();
    canceller.abort();
    expect([(await ending).cause, signal.aborted]).toEqual(['cancelled', true]);
  });

  test('so does a deadline', async ({ onTestFinished }) => {
    vi.useFakeTimers({ shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const { ending, signal } = await stalled({ timeoutMs: 60_000 });
    vi.advanceTimersByTime(60_000);
    expect([(await ending).cause, signal.aborted]).toEqual(['timeout', true]);
  });

  test('a message is taken, and is in the next call', async () => {
    const onEvent = ({ state }, loop) => state === 'running.compacting' && loop.steer('One more thing.');
    const { last, outcome } = await runJob({ ...FULL, onEvent });
    expect(last).toMatch(/The work so far.*One more thing/);
    expect(outcome.status).toBe('done');
  });
});

describe('the option summarize', () => {
  test("writes the summary in the model's place", async () => {
    const summarize = vi.fn(async () => 'My own summary.');
    const { model, last } = await runJob({ ...FULL, options: { compaction: { windowTokens: 4000, summarize } } });
    const [messages, ctx] = summarize.mock.calls[0];
    expect(messages.slice(0, 2)).toEqual(FULL.history.slice(0, 2));
    expect(ctx.maxChars).toBeGreaterThan(1000);
    expect([kindsOf(model), last]).toEqual([['turn'], expect.stringContaining('My own summary.')]);
  });

  test('fails by name if it returns no text', async () => {
    const { outcome } = await runJob({ ...OVER, options: { compaction: { windowTokens: 4000, summarize() {} } } });
    expect(outcome.stoppedBy).toContain('What compaction.summarize returns must be a string');
  });

  test('as false, makes none, and the run stops when nothing more can go', async () => {
    const { outcome, model } = await runJob({ turns: 200, options: { compaction: { summarize: false } } });
    expect(model.of('summary')).toEqual([]);
    expect(outcome.turns).toBeGreaterThan(40);
    expect(outcome.stoppedBy).toContain('nothing more can be left out');
  });
});

describe('a reply that is cut off', () => {
  const cutAt = (promptTokens, completionTokens) => (index) =>
    index ? reply.text('Whole.') : { ...reply.cutOff('Hal'), usage: { promptTokens, completionTokens } };
  const job = { history: talk(8), window: 4096, options: { compaction: true } };

  test("at the window's end is asked for again, with more room", async () => {
    const { outcome, compactions } = await runJob({ ...job, turn: cutAt(4079, 17) });
    expect(outcome).toMatchObject({ status: 'done', text: 'Whole.', turns: 1 });
    expect(compactions[0].tokens.window).toBe(4096);
  });

  test('at the end of a known window is asked for again, though the server calls it complete', async () => {
    const turn = (index) =>
      index ? reply.text('Whole.') : reply.text('Hal', { usage: { promptTokens: 3200, completionTokens: 896 } });
    expect((await runJob({ history: talk(8), window: 4096, turn })).outcome.text).toBe('Whole.');
  });

  test.each([
    [3000, 17],
    [3584, 512],
  ])('at the output limit still ends the run (%i + %i)', async (...usage) => {
    expect((await runJob({ ...job, turn: cutAt(...usage) })).outcome.cause).toBe('outputLength');
  });
});

describe('beside other features', () => {
  test('a thread compacts by default, learns its window once, and makes no summary twice', async () => {
    const turn = (index) => reply.text(pageOf(index, 1200));
    const { worker, options, toolkit, model } = await setUpJob({ turn });
    const settings = { ...options, compaction: undefined, toolkit, store: memoryStore() };
    for (let at = 0; at < 60; at++) {
      expect((await worker.thread('talk', settings).send(`Question ${at}?`)).status).toBe('done');
    }
    model.assertDone();
    expect(model.of('refused')).toHaveLength(1);
    const summarized = model.of('summary').flatMap(({ prompt }) => prompt.match(/page \d+ begins/g));
    expect(summarized.length).toBeGreaterThan(45);
    expect(new Set(summarized).size).toBe(summarized.length);
    expect(model.calls.at(-1).prompt).toContain('Question 0?');
  });

  test("a phase's instructions are kept", async () => {
    const phases = createMachine({
      id: 'phases',
      initial: 'a',
      states: { a: { meta: { instructions: 'Read slowly.' } } },
    });
    const { model, last } = await runJob({ turns: 50, spec: { rules: [phases] } });
    expect(model.of('summary').length).toBeGreaterThan(0);
    expect(last).toContain('Read slowly.');
  });

  test('guardrails and the verifier see the whole log', async () => {
    const isWhole = (messages) => messages.every(({ role, content }) => role !== 'tool' || content.endsWith(' ends'));
    const spec = {
      guardrails: [({ args }, run) => (isWhole(run.messages) && run.calls.length === args.page ? 'allow' : 'partial')],
      completion: { verify: ({ messages }) => ({ ok: isWhole(messages) && messages.length === 103 }), maxAttempts: 1 },
    };
    expect((await runJob({ turns: 50, spec })).outcome.status).toBe('done');
  });

  test("a member compacts too, and its summaries count in its lead's usage", async () => {
    let page = 0;
    const turn = (_, prompt) => {
      if (!prompt.includes('You lead.')) return reads(50)(page++);
      return page ? reply.text('Led.') : reply.call('task', { agent: 'reader', prompt: TASK });
    };
    const { options, toolkit, model } = await setUpJob({ turn });
    const reader = agent('reader', { does: 'Reads', uses: { tools: ['read'] }, budget: { maxTurns: 99 } });
    const outcome = await agent('lead', { soul: 'You lead.', team: [reader] }).run('Go.', { ...options, toolkit });
    expect([page, model.of('refused')]).toEqual([51, []]);
    expect(model.of('summary').length).toBeGreaterThan(0);
    expect(outcome.result.usage.totalTokens).toBe(tokensOf(model.calls));
  });

  test.each(STYLES)("a tool's old images are hidden, and its latest is shown (%s)", async (style) => {
    const parts = [{ type: 'image', mimeType: 'image/png', data: 'A'.repeat(40_000) }];
    const page = () => ({ output: 'A screenshot.', isError: false, parts });
    const { outcome, model } = await runJob({ turns: 12, window: 8000, page, options: { style } });
    expect([outcome.status, model.of('refused')]).toEqual(['done', []]);
    expect(model.calls.slice(1).every(({ prompt }) => prompt.includes('iiii'))).toBe(true);
  });

  test('Claude is sent no thinking whose signature a compaction has broken', async () => {
    const ask = signingClaude();
    const options = {
      tools: [tool('look', () => pageOf(0, 6000))],
      compaction: { windowTokens: 4000, summarize: false },
    };
    let last = { log: [] };
    for (let at = 0; at < 4; at++) last = await ask('Call look', last.log, options);
    expect(JSON.stringify(last.body)).toContain('This result is hidden');
    expect(last.sent).not.toContain('s2');
  });

  test('messages that have not changed stay the same objects', async () => {
    const sent = [];
    const complete = ({ messages }) => {
      sent.push(messages);
      const call = { id: `c${sent.length}`, type: 'function', function: { name: 'read', arguments: '{"page":1}' } };
      return { message: { role: 'assistant', content: 'On.', ...(sent.length < 60 && { tool_calls: [call] }) } };
    };
    const { worker, toolkit } = await setUpJob();
    const compaction = { windowTokens: 4000, summarize: () => 'Short.' };
    await worker
      .loop({ model: 'own', provider: { name: 'own', complete }, maxTurns: 99, compaction }, toolkit)
      .run(TASK);
    const results = sent.flat().filter(({ role }) => role === 'tool');
    expect(new Set(results).size).toBe(new Set(results.map((message) => JSON.stringify(message))).size);
    expect(new Set(sent.flat()).size).toBeLessThan(60 * 3.5);
  });
});

test('an agent without compaction has no such state or field', async () => {
  const store = memoryStore();
  const { machine, outcome } = await play([reply.text('Hi.')], { options: { store } });
  expect(Object.keys(machine().states.running.states)).not.toContain('compacting');
  expect((await store.load(outcome.runId)).join()).not.toMatch(/compact|gauge/);
});

test.each([
  ['yes', 'options.compaction must be true, false or an object'],
  [{ windowTokens: 0 }, 'options.compaction.windowTokens must be an integer from 1 up'],
  [{ window: 9 }, 'options.compaction.window is not a known field'],
  [{ summarize: 'briefly' }, 'options.compaction.summarize must be a function, true or false'],
])('refuses the option %j', (compaction, message) => {
  expect(() => createLoopMachine(agent('a'), { model: 'm', compaction })).toThrow(message);
});
