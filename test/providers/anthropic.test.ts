import Anthropic from '@anthropic-ai/sdk';
import { agent, createToolkit } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MessagesReader } from '../../src/providers/anthropic/reader.js';
import { messagesBody } from '../../src/providers/anthropic/request.js';
import { DEFAULT_LIMITS } from '../../src/providers/limits.js';
import { messagesFault } from '../../src/testing/anthropic-history.js';
import { anthropicWire } from '../../src/testing/anthropic-wire.js';
import { serveOnLoopback } from '../../src/testing/loopback.js';
import { tool } from '../support/loop.js';

const start = (index, content_block) => ({ type: 'content_block_start', index, content_block });
const delta = (index, fields) => ({ type: 'content_block_delta', index, delta: fields });
const stop = (index) => ({ type: 'content_block_stop', index });
const use = (id, input = {}) => ({ type: 'tool_use', id, name: 'save', input });
const json = (index, partial_json) => delta(index, { type: 'input_json_delta', partial_json });
const text = (words) => ({ type: 'text', text: words });
const say = (index, words) => [start(index, text('')), delta(index, { type: 'text_delta', text: words }), stop(index)];
const call = (index, id, args) => [start(index, use(id)), json(index, args), stop(index)];
const end = (stop_reason) => [{ type: 'message_delta', delta: { stop_reason } }, { type: 'message_stop' }];
const frames = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const sse =
  (...events) =>
  () =>
    new Response(frames(events.flat()));
const whole =
  (content, stop_reason = 'end_turn', more = {}) =>
  () =>
    Response.json({ content, stop_reason, ...more });
const ok = whole([text('ok')]);

/** Runs a loop on scripted responses. The test fails if a strict server would refuse one of its requests. */
async function run(responses, options = {}, prompt = 'go' as never) {
  const requests = [];
  const saved = [];
  const fetch = async (url, init) => {
    const count = requests.push({ url, headers: init.headers, body: JSON.parse(init.body) });
    return (responses[count - 1] ?? ok)();
  };
  const save = tool('save', (args) => String(saved.push(args)), { inputSchema: { type: 'object' } });
  const broken = tool('broken', () => Promise.reject(new Error('no')));
  const toolkit = await createToolkit({ builtins: false, extraTools: [save, broken] });
  const base = { style: 'anthropic' as const, baseUrl: 'http://scripted.invalid', model: 'm', retryBaseMs: 0, fetch };
  const outcome = await agent('worker', {})
    .loop({ ...base, ...options }, toolkit)
    .run(prompt);
  expect(requests.map(({ body }) => messagesFault(body)).filter(Boolean)).toEqual([]);
  return { outcome, requests, saved };
}

const bodyFor = (messages, params = {}, failedCallIds = []) =>
  JSON.parse(JSON.stringify(messagesBody({ model: 'm', messages, tools: [], failedCallIds, stream: false }, params)));
const breakpoints = (body) => JSON.stringify(body).split('"cache_control"').length - 1;

describe('requests', () => {
  it.each([
    ['', '/v1/messages'],
    ['/v1/', '/v1/messages'],
    ['/gateway?x=1', '/gateway/v1/messages?x=1'],
  ])('posts from the base "%s" to %s', async (base, path) => {
    const { requests } = await run([], { baseUrl: `http://scripted.invalid${base}`, apiKey: 'the-api-key' });
    expect(requests[0].url).toBe(`http://scripted.invalid${path}`);
    expect(requests[0].headers).toMatchObject({ 'x-api-key': 'the-api-key', 'anthropic-version': '2023-06-01' });
  });

  it('follows a redirect within the origin, and none to another', async () => {
    const seen = [];
    const other = await serveOnLoopback(async (url) => Response.json({ count: seen.push(url) }));
    const home = await serveOnLoopback(async (url) => {
      const { pathname } = new URL(url as string);
      const location = { '/v1/messages': '/moved', '/away/v1/messages': other.baseUrl }[pathname];
      return location ? new Response(null, { status: 307, headers: { location } }) : ok();
    });
    for (const server of [home, other]) onTestFinished(server.close);
    const options = { fetch: undefined, apiKey: 'the-api-key' };
    expect((await run([], { ...options, baseUrl: home.baseUrl })).outcome.status).toBe('done');
    const { outcome } = await run([], { ...options, baseUrl: home.baseUrl.replace('/v1', '/away') });
    expect(JSON.stringify(outcome)).toContain('set baseUrl to the final address');
    expect(seen).toEqual([]);
  });

  it.each([
    [{}, 16_384],
    [{ thinking: { type: 'enabled', budget_tokens: 20_000 } }, 28_192],
    [{ max_tokens: 5 }, 5],
  ])('sets max_tokens for %j', (params, expected) => {
    expect(bodyFor([{ role: 'user', content: 'go' }], params).max_tokens).toBe(expected);
  });

  it.each([
    [{}, 4],
    [{ system: [{ ...text('mine'), cache_control: { type: 'ephemeral' } }] }, 4],
    [{ cache_control: null }, 0],
  ])('places cache breakpoints for %j', async (requestParams, expected) => {
    const calls = ['a', 'b', 'c'].map((id) => whole([use(id, { id })], 'tool_use'));
    const { requests } = await run(calls, { systemPrompt: 'Be brief.', requestParams });
    expect(breakpoints(requests[3].body)).toBe(expected);
  });

  it('marks failed results', async () => {
    const { requests } = await run([whole([use('a'), { ...use('b'), name: 'broken' }], 'tool_use')]);
    expect(requests[1].body.messages[2].content.map((block) => block.is_error)).toEqual([undefined, true]);
  });

  it("accepts another style's history", () => {
    const calls = (...ids) => ids.map((id) => ({ id, type: 'function', function: { name: 'save', arguments: '' } }));
    const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
    const history = [
      { role: 'system', content: 'first' },
      { role: 'assistant', content: ' ', tool_calls: calls('f.a:0', 'f_a_0') },
      { role: 'developer', content: 'later' },
      result('f_a_0', 'second'),
      result('f.a:0', ''),
      { role: 'assistant', content: '' },
      { role: 'user', content: 'more' },
      { role: 'assistant', content: null, tool_calls: calls('f.a:0') },
      result('f.a:0', ' '),
      { role: 'assistant', content: 'done' },
      { role: 'user', content: '\n' },
    ];
    const body = bodyFor(history, { cache_control: null }, ['f.a:0']);
    expect(messagesFault(body)).toBeUndefined();
    expect(body.system).toEqual([text('first')]);
    expect(body.messages[2].content).toEqual([
      { type: 'tool_result', tool_use_id: 'f_a_0_1', content: 'second' },
      { type: 'tool_result', tool_use_id: 'f_a_0', content: '(empty)', is_error: true },
      text('later'),
      text('more'),
    ]);
  });

  it('carries images, PDFs and text files, and mends half an emoji', async () => {
    const prompt = [
      text('cut \ud83d'),
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'file', mimeType: 'application/pdf', url: 'https://files.invalid/a.pdf' },
      { type: 'file', mimeType: 'text/plain', name: 'a.txt', data: Buffer.from('é😀').toString('base64') },
    ];
    const { requests } = await run([], {}, prompt as never);
    expect(requests[0].body.messages[0].content).toMatchObject([
      text('cut \uFFFD'),
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
      { type: 'document', source: { type: 'url', url: 'https://files.invalid/a.pdf' } },
      { type: 'document', title: 'a.txt', source: { type: 'text', media_type: 'text/plain', data: 'é😀' } },
    ]);
  });

  it.each([
    ['audio', 'audio/wav', /audio\/wav/],
    ['image', 'image/tiff', /image\/tiff/],
    ['file', 'application/zip', /application\/zip/],
    ['file', 'text/plain', /not UTF-8/],
  ])('refuses %s as %s before any request', async (type, mimeType, cause) => {
    const said = await run([], {}, [{ type, mimeType, data: '////' }] as never).then(
      ({ outcome, requests }) => (requests.length === 0 ? JSON.stringify(outcome) : 'sent'),
      String,
    );
    expect(said).toMatch(cause);
  });
});

describe('thinking', () => {
  const first = { type: 'thinking', thinking: 'hmm 😀', signature: 'sig1' };
  const redacted = { type: 'redacted_thinking', data: 'opaque' };
  const omitted = { type: 'thinking', thinking: '', signature: 'sig2' };
  const blocks = [first, text('One.'), redacted, use('a', { n: 1 }), omitted, text('Two.'), use('b', { n: 2 })];
  const events = [
    start(0, { type: 'thinking', thinking: '' }),
    ...['hmm', ' 😀'].map((thinking) => delta(0, { type: 'thinking_delta', thinking })),
    ...['si', 'g1'].map((signature) => delta(0, { type: 'signature_delta', signature })),
    [stop(0), say(1, 'One.'), start(2, redacted), stop(2), call(3, 'a', '{"n":1}'), { type: 'ping' }],
    [start(4, omitted), stop(4), say(5, 'Two.'), call(6, 'b', '{"n":2}'), end('tool_use')],
  ].flat(2);

  it('goes back intact and in order from a whole reply', async () => {
    const { requests } = await run([whole(blocks, 'tool_use')]);
    expect(requests[1].body.messages[1].content).toEqual(blocks);
  });

  it.each([1, 2, 3, 7, 61, 4096])('goes back intact from a stream read %i bytes at a time', async (size) => {
    const bytes = new TextEncoder().encode(frames(events));
    const body = new ReadableStream({
      start(controller) {
        for (let at = 0; at < bytes.length; at += size) controller.enqueue(bytes.slice(at, at + size));
        controller.close();
      },
    });
    const { requests } = await run([() => new Response(body)], { stream: true });
    expect(requests[1].body.messages[1].content).toEqual(blocks);
  });

  it('keeps its place when ids are rewritten', async () => {
    const { requests } = await run([whole([first, use(''), omitted, use('')], 'tool_use')]);
    expect(requests[1].body.messages[1].content).toMatchObject([first, { name: 'save' }, omitted, { name: 'save' }]);
  });

  it('survives rewritten text, and never ends a turn', () => {
    const native = { origin: 'x', data: [first, 2, redacted, 2, { ...first, signature: '' }] };
    const body = bodyFor([{ role: 'assistant', content: 'changed', native }]);
    expect(body.messages[1].content).toEqual([first, text('changed')]);
  });
});

describe('streamed calls', () => {
  const [A, B] = ['{"n":1}', '{"n":2}'];
  const both = [{ n: 1 }, { n: 2 }];
  it.each([
    ['no indexes', [call(undefined, 'a', A), call(undefined, 'b', B)], both],
    ['a reused index', [say(0, 'Hi'), call(0, 'a', A), call(0, 'b', B)], both],
    ['a reused id and index', [call(0, 'a', A), call(0, 'a', B)], both],
    ['interleaving', [start(0, use('a')), start(1, use('b')), json(0, '{"n"'), json(1, B), json(0, ':1}')], both],
    ['input at the start', [start(0, use('a', { n: 1 })), json(0, ''), stop(0)], [{ n: 1 }]],
    ['input at the start and in deltas', [start(0, use('a', { n: 1 })), json(0, A), stop(0)], [{ n: 1 }]],
    ['a repeated start', [start(0, use('a')), json(0, '{"n"'), call(0, 'a', ':1}')], [{ n: 1 }]],
    ['a repeated block', [call(0, 'a', A), call(0, 'a', A)], [{ n: 1 }]],
    ["deltas under the text's index", [say(0, 'Hi'), start(1, use('a')), json(0, A), stop(1)], [{ n: 1 }]],
    ['an empty object before the arguments', [start(0, use('a')), json(0, '{}'), json(0, A), stop(0)], [{ n: 1 }]],
    ['no arguments', [call(0, 'a', '')], [{}]],
    ['cut-off arguments', [call(0, 'a', '{"n":1')], []],
    ['no stop and no arguments', [start(0, use('a'))], []],
    ['arguments without a start', [json(0, A)], []],
  ])('with %s', async (_, events, expected) => {
    const { saved, requests } = await run([sse(events.flat(), end('tool_use'))], { stream: true });
    expect(saved).toEqual(expected);
    expect(requests).toHaveLength(2);
  });

  it('runs nothing from a reply that reached max_tokens', async () => {
    const { saved } = await run([sse(call(0, 'a', ''), end('max_tokens')), whole([use('b')], 'max_tokens')]);
    expect(saved).toEqual([]);
  });

  it.each([
    [50, {}, [{ n: 1 }]],
    [50, { max_tokens: 50 }, []],
    [16_384, {}, []],
  ])('takes tool_use after %i tokens with %j for a cut only at the limit', async (output_tokens, params, expected) => {
    const response = whole([use('a', { n: 1 })], 'tool_use', { usage: { output_tokens } });
    expect((await run([response], { requestParams: params })).saved).toEqual(expected);
  });

  it.each([
    ['maxArgumentChars', (n) => (n === 0 ? start(0, use('a')) : json(0, `"${n}`))],
    ['maxCallsPerReply', (n) => start(n, use(`id${n}`))],
  ])('ends an endless stream at %s', async (limit, eventAt) => {
    let n = 0;
    const body = new ReadableStream({ pull: (to) => to.enqueue(new TextEncoder().encode(frames([eventAt(n++)]))) });
    const { outcome } = await run([() => new Response(body)], { limits: { [limit]: 50 } });
    expect(JSON.stringify(outcome)).toContain(`limits.${limit}`);
  });

  it('refuses input that nests too deep to serialize', async () => {
    const input = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;
    const body = `{"content":[{"type":"tool_use","id":"a","name":"save","input":${input}}],"stop_reason":"tool_use"}`;
    expect(JSON.stringify((await run([() => new Response(body)])).outcome)).toContain('limits.maxArgumentDepth');
  });
});

describe('endings', () => {
  const error = (type) => ({ type: 'error', error: { type, message: 'Not now' } });
  const opening = (id) => ({ type: 'message_start', message: { id, content: [], stop_reason: 'end_turn' } });
  it.each([
    ['pause_turn', whole([text('half')], 'pause_turn')],
    ['schema_enforcement_failed', whole([use('a')], 'schema_enforcement_failed')],
    ['an unknown reason', whole([text('half')], 'constructor')],
    ['tool_use without a call', whole([text('half')], 'tool_use')],
    ['tool_calls without a call', whole([text('half')], 'tool_calls')],
    ['an empty reply', whole([])],
    ['an overload in the stream', sse(say(0, 'half'), error('overloaded_error'))],
    ['an early close', sse(opening('a'), say(0, 'half'), call(1, 'a', '{}'))],
    ['message_stop inside a block', sse(say(0, 'half').slice(0, 2), { type: 'message_stop' })],
    ['a close inside text that follows a stop reason', sse(end('end_turn')[0], say(0, 'half').slice(0, 2))],
    ['a second message', sse(opening('a'), say(0, 'half'), opening('b'), say(0, 'again'), end('end_turn'))],
  ])('retries after %s', async (_, response) => {
    const { outcome, saved, requests } = await run([response]);
    expect({ ...outcome, saved }).toMatchObject({ status: 'done', text: 'ok', saved: [] });
    expect(requests[1].body).toEqual(requests[0].body);
  });

  it.each([
    ['max_tokens', sse(say(0, 'half'), end('max_tokens')[0], end('end_turn')), /half/],
    ['a refusal', whole([use('a')], 'refusal', { stop_details: { explanation: 'Not that' } }), /Not that/],
    ['a full context', whole([use('a')], 'model_context_window_exceeded'), /context overflow/],
    ['a permanent error in the stream', sse(error('invalid_request_error')), /Not now/],
  ])('stops on %s', async (_, response, cause) => {
    const { outcome, saved, requests } = await run([response]);
    expect(outcome.status).not.toBe('done');
    expect(JSON.stringify(outcome)).toMatch(cause);
    expect([saved.length, requests.length]).toEqual([0, 1]);
  });

  it('takes pings and empty deltas for keep-alives, which the idle deadline ignores', () => {
    const reader = new MessagesReader({ limits: DEFAULT_LIMITS, onDelta() {} } as never);
    const events = [start(0, use('a')), { type: 'ping' }, json(0, ''), json(0, '{')];
    expect(events.map((event) => reader.readEvent(event, undefined))).toEqual([true, false, false, true]);
  });

  it('counts cached tokens as prompt tokens', async () => {
    const usage = { input_tokens: 1, cache_creation_input_tokens: 20, cache_read_input_tokens: 300, output_tokens: 1 };
    const last = {
      type: 'message_delta',
      delta: { stop_reason: 'end_turn' },
      usage: { input_tokens: 0, output_tokens: 9 },
    };
    const { outcome } = await run([sse({ type: 'message_start', message: { usage } }, say(0, 'hi'), last)]);
    expect(outcome.result.usage).toEqual({
      promptTokens: 321,
      completionTokens: 9,
      totalTokens: 330,
      cachedTokens: 300,
      cacheWriteTokens: 20,
    });
  });
});

describe('the scripted wire', () => {
  const params = { model: 'm', max_tokens: 9, messages: [{ role: 'user' as const, content: 'go' }] };
  const client = (respond) =>
    new Anthropic({
      apiKey: 'scripted',
      baseURL: 'http://scripted.invalid',
      maxRetries: 0,
      fetch: async (_, init) => respond({ body: JSON.parse(init.body as string) }),
    });

  it('is read by the official SDK, streamed and not', async () => {
    const usage = { promptTokens: 3, completionTokens: 4 };
    const scripted = reply.calls([{ name: 'save', args: { path: 'a long name' }, id: 'a' }], {
      text: 'Saving it now.',
      usage,
    });
    const { messages } = client((request) => anthropicWire.message(scripted, request, 0));
    const expected = {
      content: [text('Saving it now.'), use('a', { path: 'a long name' })],
      stop_reason: 'tool_use',
      usage: { input_tokens: 3, output_tokens: 4 },
    };
    expect(await messages.create(params)).toMatchObject(expected);
    expect(await messages.stream(params).finalMessage()).toMatchObject(expected);
    const failing = client(() => anthropicWire.error({ status: 429, message: 'Slow down' }));
    await expect(failing.messages.create(params)).rejects.toBeInstanceOf(Anthropic.RateLimitError);
  });

  const result = { type: 'tool_result', tool_use_id: 'a' };
  it.each([
    [[[text(' ')]], /blank text/],
    [[[result]], /answers no open call/],
    [['go', [use('a')], [text('hi'), result]], /has no result/],
    [['go', [use('a.b')]], /does not match/],
    [['go', [use('a')], [result], [use('a')]], /repeated/],
    [[Array.from({ length: 5 }, () => ({ ...text('a'), cache_control: {} }))], /breakpoints/],
  ])('refuses %j', (contents, fault) => {
    const messages = contents.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content }));
    expect(messagesFault({ ...params, messages })).toMatch(fault);
  });
});
