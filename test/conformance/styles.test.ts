// Every style and AI SDK model, streamed and not, must behave alike.
// The replies are scripted, by a server that refuses a bad history.
import { historyFault, reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { PACKAGES, setUpThrough } from '../ai-sdk/models.js';
import { collect, STYLES, textsOf } from '../streaming/streams.js';
import { fastForward, simulateClock } from '../support/clock.js';
import { callAdd, callEach, deferred, fails, setUp, throwing, tool, toolOutputs } from '../support/loop.js';
import { ARGS, SIGNATURE, TEXT, THOUGHT, thinkingReply } from './thinking.js';

const PATHS = { openai: '/v1/chat/completions', responses: '/v1/responses', anthropic: '/v1/messages' };
const note = tool('note', () => 'noted');

const DATA = 'QUJDREVG';
const URL_OF_PART = 'https://scripted.invalid/part';
/** The table in docs/providers.md. */
const PARTS: [string, string, string, readonly string[]][] = [
  ['image', 'image/png', 'data', STYLES],
  ['image', 'image/png', 'url', STYLES],
  ['image', 'image/bmp', 'data', ['openai', 'responses']],
  ['file', 'application/pdf', 'data', STYLES],
  ['file', 'application/pdf', 'url', ['responses', 'anthropic']],
  ['file', 'text/csv', 'data', ['openai', 'responses']],
  ['file', 'application/zip', 'data', ['openai', 'responses']],
  ['audio', 'audio/wav', 'data', ['openai']],
  ['audio', 'audio/mpeg', 'data', ['openai']],
  ['audio', 'audio/flac', 'data', []],
];

const WAYS = [...STYLES.map((style) => ({ style })), ...PACKAGES].map((way) => ({
  name: way.sdk ?? way.style,
  ...way,
}));

describe.each(WAYS.flatMap((way) => [false, true].map((stream) => ({ ...way, stream }))))(
  '$name, with stream: $stream,',
  ({ style, stream, create }) => {
    function prepare(script, config = {}) {
      const whole = { ...config, options: { style, stream, ...config.options } };
      return create && !config.options?.style ? setUpThrough(create, script, whole) : setUp(script, whole);
    }
    async function run(script, config?) {
      const parts = await prepare(script, config);
      const events = await collect(parts.loop.stream('go'));
      const { outcome } = events.at(-1);
      expect(historyFault(outcome.result.messages)).toBeUndefined();
      return { ...parts, events, outcome };
    }

    it('answers', async () => {
      const { outcome, events, model, sent } = await run([reply.text(TEXT)], { spec: { soul: 'Be brief.' } });
      expect(outcome).toMatchObject({ status: 'done', text: TEXT, turns: 1 });
      expect(outcome.result.messages).toMatchObject([
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: 'go' },
        { role: 'assistant', content: TEXT },
      ]);
      expect(textsOf(events).join('')).toBe(TEXT);
      expect(textsOf(events).length > 1).toBe(stream);
      expect(new URL(model.requests[0].url).pathname).toBe(PATHS[style]);
      expect(sent(0).stream ?? false).toBe(stream);
      expect(JSON.stringify(sent(0))).toContain('Be brief.');
    });

    it('runs calls in parallel, and reports them in call order', async () => {
      const gate = deferred();
      const tools = [tool('slow', () => gate.promise), tool('fast', () => gate.resolve('first!') ?? 'second!')];
      const { outcome, sent } = await run([callEach('slow', 'fast'), reply.text('Done')], { tools });
      expect(toolOutputs(outcome.result.messages)).toEqual(['first!', 'second!']);
      expect(JSON.stringify(sent(1))).toMatch(/first!.*second!/);
    });

    it('runs no denied call, and tells the model why', async () => {
      const { added, sent } = await run([callAdd(), reply.text('No')], { spec: { guardrails: [() => 'no sums'] } });
      expect(added).toEqual([]);
      expect(JSON.stringify(sent(1))).toContain('denied: no sums');
    });

    it('goes on after a tool that fails, is unknown, says nothing or gets malformed arguments', async () => {
      const calls = [{ name: 'boom' }, { name: 'no.such' }, { name: 'mute' }, { name: 'add', args: '{"a":1,"b":2' }];
      const tools = [tool('boom', throwing(new Error('Boom'))), tool('mute', () => '')];
      const { outcome, added } = await run([reply.calls(calls), reply.text('Sorry')], { tools });
      expect(outcome.result.toolCalls.map(({ isError }) => isError)).toEqual([true, true, false, true]);
      expect([outcome.status, added]).toEqual(['done', []]);
    });

    it('keeps calls apart when the server reuses an id', async () => {
      const call = (a) => reply.call('add', { a, b: 0 }, { id: 'same' });
      const { outcome } = await run([call(1), call(2), reply.text('Done')]);
      expect(toolOutputs(outcome.result.messages)).toEqual(['1', '2']);
    });

    it('is sent back by the gate, with the reason', async () => {
      const completion = { verify: ({ text }) => ({ ok: text === 'Right', reason: 'not right' }), maxAttempts: 2 };
      const { outcome, sent } = await run([reply.text('Wrong'), reply.text('Right')], { spec: { completion } });
      expect(outcome).toMatchObject({ status: 'done', attempts: 2 });
      expect(JSON.stringify(sent(1))).toMatch(/Wrong.*not right/);
    });

    it.each([
      ['incomplete', 'completion', [reply.text('A')], { completion: { verify: fails, maxAttempts: 1 } }],
      ['incomplete', 'maxTurns', [callAdd()], { budget: { maxTurns: 1 } }],
      ['incomplete', 'maxTokens', [callAdd()], { budget: { maxTokens: 2 } }],
      ['incomplete', 'maxToolCalls', [callAdd()], { budget: { maxToolCalls: 0 } }],
      ['incomplete', 'outputLength', [reply.cutOff('Half')], {}],
      ['incomplete', 'outputLength', [reply.cutOff()], {}],
      ['incomplete', 'contentFilter', [reply.filtered('Half')], {}],
      ['incomplete', 'contentFilter', [reply.filtered()], {}],
      ['error', 'model', Array(3).fill(reply.text('')), {}],
      ['error', 'verifier', [reply.text('A')], { completion: { verify: throwing(new Error('No')), maxAttempts: 1 } }],
      ['error', 'hook', [callAdd()], { hooks: { beforeTool: throwing(new Error('No')) } }],
    ])('ends %s for %s (%#)', async (status, cause, script, spec) => {
      expect((await run(script, { spec })).outcome).toMatchObject({ status, cause });
    });

    it.each([
      ['timeout', () => ({ options: { timeoutMs: 50 } })],
      ['maxWallMs', () => ({ spec: { budget: { maxWallMs: 50 } } })],
      ['model', () => ({ options: { idleTimeoutMs: 50, retries: 0 } })],
    ])('gives up a stalled request, for the cause %s', async (cause, config) => {
      simulateClock();
      const { outcome, model } = await fastForward(run([reply.stall()], config()));
      expect([outcome.cause, model.requests[0].signal.aborted]).toEqual([cause, true]);
    });

    it('is cancelled during a request', async () => {
      const stop = new AbortController();
      const { loop } = await prepare(() => stop.abort() ?? reply.stall());
      expect((await loop.run('go', { signal: stop.signal })).cause).toBe('cancelled');
    });

    it('runs no call of a reply that was cut off', async () => {
      const { outcome, added } = await run([reply.cutOff(callAdd(1, 2)), callAdd(3, 4), reply.text('7')]);
      expect([outcome.status, added]).toEqual(['done', [{ a: 3, b: 4 }]]);
    });

    it('retries a transient failure with the same request, and obeys Retry-After', async () => {
      simulateClock();
      const busy = reply.httpError(429, 'Slow down', { headers: { 'retry-after': '7' } });
      const script = [busy, reply.networkError(), reply.httpError(500, 'Oops'), reply.text('Hi')];
      const { outcome, events, sent } = await fastForward(run(script, { options: { retries: 3 } }));
      expect(events.flatMap(({ delayMs }) => delayMs ?? [])).toEqual([7000, 2, 4]);
      expect(sent(3)).toEqual(sent(0));
      expect(outcome).toMatchObject({ status: 'done', turns: 1 });
    });

    it.each([
      [400, 1],
      [401, 1],
      [503, 3],
    ])('reports the status %i after %i requests', async (status, requests) => {
      const { outcome } = await run(Array(requests).fill(reply.httpError(status, 'Not today')));
      expect(outcome).toMatchObject({
        cause: 'model',
        error: { status, message: expect.stringContaining('Not today') },
      });
    });

    it('sums usage', async () => {
      const usage = { promptTokens: 30, completionTokens: 4 };
      const { outcome } = await run([reply.call('add', { a: 1, b: 2 }, { usage }), reply.text('3', { usage })]);
      expect(outcome.result.usage).toEqual({ promptTokens: 60, completionTokens: 8, totalTokens: 68 });
    });

    it('sends the key in a header, and lets it into no event', async () => {
      const apiKey = 'a-key-0123456789';
      const script = [
        reply.calls([{ name: 'leak' }], { text: `Key: ${apiKey}` }),
        reply.httpError(401, `Bad ${apiKey}`),
      ];
      const { events, model, outcome } = await run(script, {
        options: { apiKey },
        tools: [tool('leak', () => apiKey)],
      });
      const header = style === 'anthropic' ? { 'x-api-key': apiKey } : { authorization: `Bearer ${apiKey}` };
      expect(model.requests[0].headers).toMatchObject(header);
      expect(outcome.error.message).toContain('Bad [redacted:credential]');
      expect(JSON.stringify([events, textsOf(events).join(''), model.requests[1].body])).not.toContain(apiKey);
    });

    // What an AI SDK model can carry is its own affair, which test/ai-sdk covers.
    it.each(create ? [] : PARTS)(
      'sends or refuses by name the %s %s, given by %s',
      async (type, mimeType, source, carriers) => {
        const value = source === 'data' ? DATA : URL_OF_PART;
        const part = { type, mimeType, name: 'mine', [source]: value };
        const prompt = [{ type: 'text', text: 'BEFORE' }, part, { type: 'text', text: 'AFTER' }];
        const isCarried = carriers.includes(style);
        const { loop, sent } = await prepare(isCarried ? [reply.text('Seen')] : []);
        const running = loop.run(prompt).then(() => JSON.stringify(sent(0)), String);
        const refusal = `TypeError: prompt\\[1\\] is the ${type} "mine".*the style "${style}" cannot carry`;
        expect(await running).toMatch(new RegExp(isCarried ? `BEFORE.*${value}.*AFTER` : refusal));
      },
    );

    it('refuses a part in a history that it cannot carry', async () => {
      const content = [{ type: 'input_audio', input_audio: { data: DATA, format: 'flac' } }];
      const { loop } = await prepare([], { settings: { accepts: ({ type }) => type !== 'audio' } });
      await expect(loop.run('go', { history: [{ role: 'user', content }] })).rejects.toThrow('history[0].content[0]');
    });

    describe('with signed reasoning', () => {
      const dialect = create && style === 'openai' ? 'gemini' : style;
      const think = () => run([thinkingReply(dialect, stream), reply.text('Noted')], { tools: [note] });
      async function continued(options) {
        const history = JSON.parse(JSON.stringify((await think()).outcome.result.messages));
        const { loop, sent } = await prepare([reply.text('Again')], { options, tools: [note] });
        const { status, result } = await loop.run('on', { history });
        expect(status).toBe('done');
        expect(result.messages.slice(0, history.length)).toEqual(history);
        const body = JSON.stringify(sent(0));
        expect(body).toMatch(/日本語.*ünï.*二.*noted.*noted.*Noted/);
        expect(body).not.toContain('"native"');
        return body;
      }

      it('emits it, keeps it out of the text, and sends it back', async () => {
        const { events, outcome, sent } = await think();
        expect(textsOf(events, 'reasoning').join('')).toBe(THOUGHT);
        expect(outcome.result.messages[1].content).toBe(TEXT);
        expect(outcome.result.toolCalls.map(({ args }) => args)).toEqual(ARGS);
        for (const body of [JSON.stringify(sent(1)), await continued({})]) {
          expect(body).toContain(THOUGHT);
          expect(body).toContain(SIGNATURE);
        }
      });

      it.each([
        ...STYLES.filter((other) => create || other !== style).map((other) => ({ style: other })),
        { model: 'another' },
        // An AI SDK model does not tell its server.
        ...(create ? [] : [{ baseUrl: 'http://another.invalid/v1' }]),
      ])('is continued under %j without it', async (options) => {
        const body = await continued(options);
        expect(body).not.toContain(THOUGHT);
        expect(body).not.toContain(SIGNATURE);
      });
    });
  },
);
