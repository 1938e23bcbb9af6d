import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/providers/limits.js';
import { ResponsesReader } from '../../src/providers/responses/reader.js';
import { responsesBody } from '../../src/providers/responses/request.js';
import { inputFault } from '../../src/testing/responses-history.js';
import { collect, textsOf } from '../streaming/streams.js';
import { callAdd, play, setUp } from '../support/loop.js';

const ARGS = '{"a":1,"b":2}';
const OTHER = '{"a":3,"b":4}';
const ONE = [{ a: 1, b: 2 }];
const BOTH = [...ONE, { a: 3, b: 4 }];

const part = (text) => ({ type: 'output_text', text, annotations: [] });
const message = (text, more) => ({
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  status: 'completed',
  content: [part(text)],
  ...more,
});
const call = (n, args = ARGS, more = {}) => ({
  type: 'function_call',
  id: `fc_${n}`,
  call_id: `call_${n}`,
  name: 'add',
  arguments: args,
  ...more,
});
const thought = (n, more) => ({
  type: 'reasoning',
  id: `rs_${n}`,
  summary: [],
  encrypted_content: `sealed ${n}`,
  ...more,
});
const user = (content) => ({ role: 'user', content });

const added = (item, output_index?) => ({ type: 'response.output_item.added', output_index, item });
const done = (item, output_index?) => ({ type: 'response.output_item.done', output_index, item });
const delta = (family, text, more = {}) => ({ type: `response.${family}.delta`, delta: text, ...more });
const args = (text, item_id?, output_index?) => delta('function_call_arguments', text, { item_id, output_index });
const completed = (output = []) => ({ type: 'response.completed', response: { status: 'completed', output } });
const sse = (...events) =>
  reply.raw(
    () => new Response(events.map((e) => `data: ${typeof e === 'string' ? e : JSON.stringify(e)}\n\n`).join('')),
  );
const run = (script, options = {}) => play(script, { options: { style: 'responses', stream: true, ...options } });
const bodyOf = (messages, params?, model = 'm') =>
  responsesBody({ model, messages, tools: [], failedCallIds: [], stream: false }, params);

/** What a reader makes of events, and the deltas that it reports. */
function read(...events) {
  const deltas = [];
  const limits = DEFAULT_LIMITS;
  const reader = new ResponsesReader({ limits, onDelta: (piece) => deltas.push(piece) });
  const moves = events.flat().map((event) => reader.readEvent(event));
  const shown = (type) => deltas.flatMap((piece) => (piece.type === type ? [piece.text] : [])).join('');
  return { ...reader.finish(false), moves, shown };
}

describe.each([false, true])('stream: %s', (stream) => {
  const respond = (output, more = {}) => {
    const response = { object: 'response', status: 'completed', error: null, output, ...more };
    if (!stream) return reply.raw(() => Response.json(response));
    return sse(...output.map(done), { type: `response.${response.status}`, response });
  };
  const go = (script, options = {}) => run(script, { stream, ...options });

  it('runs a whole call that a completed response still marks as in progress', async () => {
    const { added } = await go([respond([call(1, ARGS, { status: 'in_progress' })]), reply.text('ok')]);
    expect(added).toEqual(ONE);
  });

  it('runs a call and answers, without state or strict tools', async () => {
    const { outcome, added, sent } = await go([callAdd(), reply.text('It is three.')]);
    expect(outcome).toMatchObject({ status: 'done', result: { text: 'It is three.', usage: { totalTokens: 4 } } });
    expect(added).toEqual(ONE);
    expect(sent(1)).toMatchObject({
      store: false,
      include: ['reasoning.encrypted_content'],
      tools: [{ name: 'add', strict: false }],
    });
    expect(sent(1).input.at(-1)).toEqual({ type: 'function_call_output', call_id: 'call_0_0', output: '3' });
  });

  it('sends reasoning, ids and phases back in order, and keeps one copy of the text', async () => {
    const summary = [{ type: 'summary_text', text: 'Hm.' }];
    const output = [
      thought(1, { summary }),
      message('First.', { phase: 'commentary' }),
      call(1),
      thought(2),
      message('Next.', { id: 'msg_2' }),
      call(2, OTHER),
    ];
    const { outcome, sent } = await go([respond(output), reply.text('ok')]);
    expect(sent(1).input.slice(-8, -2)).toEqual(output);
    const stored = outcome.result.messages.find((m) => m.native);
    expect(stored.content).toBe('First.\n\nNext.');
    expect(JSON.stringify(stored.native)).not.toMatch(/First|add/);
  });

  it.each([
    ['that nothing follows', [call(1), thought(1)], { id: 'fc_1' }],
    ['that is only a reference', [thought(1, { encrypted_content: undefined }), call(1)], { id: undefined }],
    [
      'that has no content, and the ids tied to it',
      [thought(1, { encrypted_content: null }), call(1)],
      { id: undefined },
    ],
  ])('leaves out reasoning %s', async (_, output, fields) => {
    const { sent } = await go([respond(output), reply.text('ok')]);
    expect(sent(1).input.slice(-3, -1)).toEqual([{ type: 'message', ...user('go') }, call(1, ARGS, fields)]);
  });

  it('sends plain reasoning back without its status', async () => {
    const plain = { type: 'reasoning', id: 'rs_1', summary: [], content: [{ type: 'reasoning_text', text: 'Hm.' }] };
    const { sent } = await go([
      respond([{ ...plain, status: 'completed', encrypted_content: '' }, call(1)]),
      reply.text('ok'),
    ]);
    expect(sent(1).input.at(-3)).toEqual(plain);
  });

  it('keeps reasoning with calls whose ids are rewritten', async () => {
    const output = [thought(1), call(1), thought(2), call(2, OTHER, { call_id: 'call_1' })];
    const { added, sent } = await go([respond(output), reply.text('ok')]);
    expect(added).toEqual(BOTH);
    expect(
      sent(1)
        .input.slice(-6, -2)
        .map((item) => item.id),
    ).toEqual(['rs_1', 'fc_1', 'rs_2', 'fc_2']);
  });

  const atLimit = { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } };
  it.each([
    ['a token limit in a call', [thought(1), call(1, '{"a":1,')], atLimit],
    ['an incomplete call in a completed response', [call(1, ARGS, { status: 'incomplete' })], {}],
    ['a call still in progress', [call(1, '', { status: 'in_progress' })], {}],
    ['a call still in progress, with a placeholder', [call(1, '{}', { status: 'in_progress' })], {}],
    ['reasoning alone', [thought(1)], {}],
    ['commentary alone', [message('I will add.', { phase: 'commentary' })], {}],
    ['no items', [], {}],
    ['a failure', [call(1)], { status: 'failed', error: { code: 'server_error', message: 'Oops' } }],
    ['a failure with no error', [call(1)], { status: 'failed' }],
    ['a cancelled response', [call(1)], { status: 'cancelled' }],
    ['a response in progress', [call(1)], { status: 'in_progress' }],
  ])('asks again after %s', async (_, output, more) => {
    const { outcome, added } = await go([respond(output, more), reply.text('ok')], {
      requestParams: { max_output_tokens: 50 },
    });
    expect(added).toEqual([]);
    expect(outcome.result.text).toMatch(/ok$/);
  });

  const failure = (code, text) => ({ status: 'failed', error: { code, message: text } });
  it.each([
    ['a token limit in text', [message('The ans')], atLimit, 'outputLength', /cut off/],
    ['a token limit in reasoning', [thought(1)], atLimit, 'outputLength', /cut off/],
    [
      'a "completed" reply that used every token',
      [message('The ans')],
      { usage: { output_tokens: 50 } },
      'outputLength',
      /cut off/,
    ],
    [
      'a refusal',
      [message('', { content: [{ type: 'refusal', refusal: 'I decline.' }] })],
      {},
      'contentFilter',
      /I decline/,
    ],
    [
      'a filter',
      [call(1)],
      { status: 'incomplete', incomplete_details: { reason: 'content_filter' } },
      'contentFilter',
      /filter/,
    ],
    ['an invalid prompt', [], failure('invalid_prompt', 'Bad prompt'), 'model', /Bad prompt/],
    ['an overflow', [], failure('context_length_exceeded', 'Too long'), 'model', /context overflow/],
  ])('stops at %s', async (_, output, more, cause, words) => {
    const { outcome, added } = await go([respond(output, more)], { requestParams: { max_output_tokens: 50 } });
    expect(outcome).toMatchObject({ cause, stoppedBy: expect.stringMatching(words) });
    expect(added).toEqual([]);
  });
});

describe('streams', () => {
  const [one, two] = [call(1, ''), call(2, '')];
  const same = { id: 'fc', call_id: 'call' };
  it.each([
    ['only in the final response', [completed([call(1), call(2, OTHER)])]],
    ['only in done events', [done(call(1)), done(call(2, OTHER)), completed()]],
    [
      'interleaved by id',
      [added(one), added(two), args('{"a":1,', 'fc_1'), args(OTHER, 'fc_2'), args('"b":2}', 'fc_1'), completed()],
    ],
    [
      'interleaved by index, with changing ids',
      [added(one, 0), added(two, 1), args(OTHER, 'x', 1), args(ARGS, 'y', 0), completed()],
    ],
    ['addressed by call id', [added(one), added(two), args(ARGS, 'call_1'), args(OTHER, 'call_2'), completed()]],
    ['all at index 0', [added(one, 0), added(two, 0), args(ARGS, 'fc_1', 0), args(OTHER, 'fc_2', 0), completed()]],
    ['finished at one index', [done(call(1), 0), done(call(2, OTHER), 0), completed([call(1), call(2, OTHER)])]],
    [
      'interleaved by index alone',
      [
        added(one, 0),
        added(two, 1),
        args('{"a":1,', undefined, 0),
        args(OTHER, undefined, 1),
        args('"b":2}', undefined, 0),
        completed(),
      ],
    ],
    ['finished twice at their indexes', [done(call(1), 0), done(call(1), 0), done(call(2, OTHER), 1), completed()]],
    [
      'listed under new item ids alone',
      [done(call(1), 0), done(call(2, OTHER), 1), completed([call(1, ARGS, { id: 'x' }), call(2, OTHER, { id: 'y' })])],
    ],
    ['with no address', [added(one), args(ARGS), added(two), args(OTHER), completed()]],
    [
      'with one id',
      [added({ ...one, ...same }), args(ARGS, 'fc'), added({ ...one, ...same }), args(OTHER, 'fc'), completed()],
    ],
    ['announced twice', [added(one, 0), added(one, 0), args(ARGS, 'fc_1'), done(call(2, OTHER), 1), completed()]],
    ['announced late', [args(ARGS, 'fc_1', 0), added(one, 0), done(call(2, OTHER), 1), completed()]],
    ['announced whole, or with {}', [added(call(1)), added(call(2, '{}')), args(OTHER, 'fc_2'), completed()]],
    ['stated twice', [done(call(1)), done(call(1)), done(call(2, OTHER)), completed([call(1), call(2, OTHER)])]],
    ['listed under new ids', [done(call(1)), done(call(2, OTHER)), completed([call(8), call(9, OTHER)])]],
    ['listed in part', [done(call(1)), done(call(2, OTHER)), completed([call(2, OTHER)])]],
    ['with objects as arguments', [completed(BOTH.map((value, n) => call(n, value)))]],
    ['ended by [DONE]', [done(call(1)), done(call(2, OTHER)), '[DONE]']],
    ['in one whole response', [{ object: 'response', status: 'completed', output: [call(1), call(2, OTHER)] }]],
  ])('runs each once of two calls %s', async (_, events) => {
    expect((await run([sse(...events), reply.text('ok')])).added).toEqual(BOTH);
  });

  it.each([
    ['only announces its call', [added(call(1, '{}'), 0), completed()]],
    ['marks its call as failed', [completed([call(1, ARGS, { status: 'failed' })])]],
    ['closes before its call is finished', [added(one, 0), args(ARGS, undefined, 0)]],
    ['closes after a whole call', [done(call(1))]],
    ['says [DONE] inside a call', [added(one), args('{"a":1,'), '[DONE]']],
    ['completes inside a call', [added(one), args('{"a":1,'), completed()]],
    ['restates cut-off arguments as {}', [added(one), args('{'), completed([call(1, '{}')])]],
    ['calls an incomplete call completed', [done(call(1, ARGS, { status: 'incomplete' })), completed([call(1)])]],
    ['has an error event', [done(call(1)), { type: 'error', code: 'rate_limit_exceeded', message: 'Slow' }]],
    ['has a response.error event', [done(call(1)), { type: 'response.error', message: 'Oops' }, completed()]],
  ])('runs nothing if the stream %s', async (_, events) => {
    const { outcome, added } = await run([sse(...events), reply.text('ok')]);
    expect(added).toEqual([]);
    expect(outcome.result.text).toBe('ok');
  });

  it.each([
    ['maxCallsPerReply', 1, [added(one), added(two)]],
    ['maxArgumentChars', 5, [added(one), args('{"a":'), args('1')]],
  ])('enforces %s before the stream ends', async (name, limit, events) => {
    const { outcome } = await run([sse(...events)], { limits: { [name]: limit } });
    expect(JSON.stringify(outcome)).toContain(`limits.${name}`);
  });

  it.each([
    ['in deltas alone', [delta('output_text', 'Hel'), delta('output_text', 'lo'), completed()]],
    ['in a done event alone', [{ type: 'response.output_text.done', text: 'Hello' }, completed()]],
    ['partly in deltas', [delta('output_text', 'Hel'), completed([message('Hello')])]],
    [
      'in every event',
      [
        delta('output_text', 'Hello'),
        { type: 'response.output_text.done', text: 'Hello' },
        done(message('Hello')),
        completed([message('Hello', { id: 'new' })]),
      ],
    ],
  ])('reports text once that comes %s', (_, events) => {
    const { message, shown } = read(events);
    expect([message.content, shown('text')]).toEqual(['Hello', 'Hello']);
  });

  it('shows summaries as paragraphs, and keeps the encrypted content of the finished item', () => {
    const pieces = ['One', 'Two'].map((text, summary_index) =>
      delta('reasoning_summary_text', text, { summary_index }),
    );
    const final = [thought(1, { id: 'new', encrypted_content: null }), message('Hi')];
    const { reasoning, shown, native } = read(
      added(thought(1, { encrypted_content: 'part' })),
      pieces,
      done(thought(1)),
      completed(final),
    );
    expect([reasoning, shown('reasoning')]).toEqual(['One\n\nTwo', 'One\n\nTwo']);
    expect(native[0].item).toMatchObject({ id: 'rs_1', encrypted_content: 'sealed 1' });
  });

  it('takes the final answer without its commentary, and has the stream shown again', async () => {
    const output = [
      message('Checking.', { id: 'msg_0', phase: 'commentary' }),
      message('{"x":1}', { phase: 'final_answer' }),
    ];
    const { loop } = await setUp([sse(completed(output))], { options: { style: 'responses' } });
    const all = await collect(loop.stream('go'));
    const shown = textsOf(all.slice(all.findLastIndex(({ type }) => type === 'discard') + 1));
    expect([all.at(-1).outcome.text, shown]).toEqual(['{"x":1}', ['{"x":1}']]);
  });

  it('names the limit for arguments that come parsed, and nest too deep to encode', async () => {
    const nested = `${'['.repeat(200_000)}${']'.repeat(200_000)}`;
    const body = `{"status":"completed","output":[{"type":"function_call","name":"add","arguments":{"a":${nested}}}]}`;
    expect((await run([reply.raw(() => new Response(body))])).outcome.stoppedBy).toContain('maxArgumentDepth');
  });

  it('does not count keep-alives as progress', () => {
    const idle = [{ type: 'keepalive' }, { type: 'response.in_progress', response: {} }, delta('output_text', '')];
    expect(read(idle, delta('output_text', 'a'), completed()).moves).toEqual([false, false, false, true, true]);
  });

  it('joins 5 MB of arguments from 100,000 fragments', () => {
    const fragments = Array.from({ length: 1e5 }, () => args('x'.repeat(50), 'fc_1', 0));
    const { message } = read(added(one, 0), args('{"a":"'), fragments, args('"}'), completed());
    expect(JSON.parse(message.tool_calls[0].function.arguments).a).toHaveLength(5e6);
  });
});

describe('requests', () => {
  it('carries images and files, by data and by URL', async () => {
    const { loop, sent } = await setUp([reply.text('ok')], { options: { style: 'responses' } });
    const url = 'https://example.com/a';
    await loop.run([
      { type: 'text', text: 'Look' },
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'image', mimeType: 'image/png', url },
      { type: 'file', mimeType: 'application/pdf', data: 'AAAA', name: 'a.pdf' },
      { type: 'file', mimeType: 'application/pdf', url, name: 'a.pdf' },
    ]);
    expect(sent(0).input.at(-1).content).toEqual([
      { type: 'input_text', text: 'Look' },
      { type: 'input_image', image_url: 'data:image/png;base64,AAAA', detail: 'auto' },
      { type: 'input_image', image_url: url, detail: 'auto' },
      { type: 'input_file', filename: 'a.pdf', file_data: 'data:application/pdf;base64,AAAA' },
      { type: 'input_file', file_url: url },
    ]);
  });

  it('refuses audio before any request', async () => {
    const { loop } = await setUp([], { options: { style: 'responses' } });
    await expect(async () => loop.run([{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }])).rejects.toThrow(
      /audio/,
    );
  });

  it("takes another style's history, with its long ids", () => {
    const id = 'x'.repeat(200);
    const tool_calls = [{ id, type: 'function', function: { name: 'add', arguments: ARGS } }];
    const { input } = bodyOf([
      user('go'),
      { role: 'assistant', content: 'So.', tool_calls },
      { role: 'tool', tool_call_id: id, content: '3' },
    ]);
    expect(inputFault(input)).toBeUndefined();
    expect(input[1]).toEqual({ type: 'message', role: 'assistant', content: 'So.' });
    expect(input).toHaveLength(4);
  });

  it('sends a text that was edited whole', () => {
    const { native } = read(completed([thought(1), message('A'), message('B', { id: 'msg_2' })]));
    const { input } = bodyOf([{ role: 'assistant', content: 'Edited', native: { data: native } }]);
    expect(input).toEqual([thought(1), message('Edited', { id: 'msg_2' })]);
  });

  it('fits the parameters to the request', () => {
    const params = { tool_choice: 'auto', stream_options: {}, temperature: 0 };
    expect(bodyOf([], params, 'gpt-4.1')).toEqual({ model: 'gpt-4.1', input: [], store: false, temperature: 0 });
    expect(bodyOf([], { include: [] }).include).toEqual([]);
    expect(bodyOf([], {}, 'gpt-4o')).not.toHaveProperty('include');
  });

  it.each(['previous_response_id', 'conversation', 'background'])('is not sent with %s', async (name) => {
    const { outcome } = await run([], { requestParams: { [name]: 'x' } });
    expect(outcome.stoppedBy).toContain(`requestParams.${name} cannot be used`);
  });
});

it.each([
  [[], /at least one/],
  [[user('go'), call(1)], /has no result/],
  [[call(1), call(1)], /repeated/],
  [[call(1, '{')], /not JSON/],
  [[{ type: 'function_call_output', call_id: 'x', output: '' }], /no open call/],
  [[thought(1), user('go')], /following item/],
  [[thought(1, { encrypted_content: null }), message('a')], /not stored/],
  [[message('a', { role: 'user' })], /role lacks/],
])('the scripted server refuses input %#', (input, fault) => {
  expect(inputFault(input)).toMatch(fault);
});
