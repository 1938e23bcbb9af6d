// The conformance suite runs these models too. Here is what is particular to them. Every reply is scripted.
import { agent, createToolkit } from 'loopchart';
import { fromLanguageModel } from 'loopchart/ai-sdk';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { collect, textsOf } from '../streaming/streams.js';
import { callAdd, tool } from '../support/loop.js';
import { PACKAGES, setUpThrough } from './models.js';

const DATA = 'QUJDREVG';
const LINK = 'https://scripted.invalid/part.png';

describe.each(PACKAGES)('$sdk', ({ create, style }) => {
  const isChat = style === 'openai';
  async function run(script, config?, prompt = 'go') {
    const parts = await setUpThrough(create, script, config);
    return { ...parts, outcome: await parts.loop.run(prompt) };
  }

  it.each([
    ['image', 'image/png', { data: DATA }],
    ['image', 'image/png', { url: LINK }],
    ['file', 'application/pdf', { data: DATA }],
    isChat ? ['audio', 'audio/mpeg', { data: DATA }] : ['file', 'application/pdf', { url: LINK }],
  ])('sends the %s %s, given as %j, in its place', async (type, mimeType, source) => {
    const prompt = [
      { type: 'text', text: 'BEFORE' },
      { type, mimeType, ...source },
      { type: 'text', text: 'AFTER' },
    ];
    const { sent } = await run([reply.text('Seen')], {}, prompt);
    expect(JSON.stringify(sent(0))).toMatch(new RegExp(`BEFORE.*${source.data ?? source.url}.*AFTER`));
  });

  it('does not retry an attachment that the package refuses', async () => {
    const { outcome } = await run([], {}, [{ type: 'file', mimeType: 'application/zip', data: DATA }]);
    expect(outcome).toMatchObject({ cause: 'model', error: { message: expect.stringContaining('application/zip') } });
  });

  it("sends a tool result's image as an image", async () => {
    const parts = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${DATA}` } }];
    const tools = [
      tool('shoot', () => ({ output: '3', parts: [{ type: 'image', mimeType: 'image/png', data: DATA }] })),
    ];
    const { sent } = await run([reply.call('shoot', {}), reply.text('Seen')], { tools });
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: DATA } };
    expect(sent(1).messages.slice(2)).toMatchObject(
      isChat
        ? [
            { role: 'tool', content: '3' },
            { role: 'user', content: [{ type: 'text' }, ...parts] },
          ]
        : [{ content: [{ type: 'tool_result', content: [{ type: 'text', text: '3' }, image] }] }],
    );
  });

  it('sends the settings and a tool choice', async () => {
    const hooks = { beforeLLM: ({ turn }) => ({ toolChoice: turn === 0 ? { name: 'add' } : 'required' }) };
    const { sent } = await run([callAdd(), reply.text('3')], { spec: { hooks }, settings: { temperature: 0.25 } });
    expect(sent(0).temperature).toBe(0.25);
    expect([sent(0).tool_choice, sent(1).tool_choice]).toEqual(
      isChat
        ? [{ type: 'function', function: { name: 'add' } }, 'required']
        : [{ type: 'tool', name: 'add' }, { type: 'any' }],
    );
  });

  it.each([false, true])('gives a context overflow its code, and no retry (stream: %s)', async (stream) => {
    const script = [reply.httpError(400, 'prompt is too long: 9000 tokens > 8000 maximum')];
    const { outcome } = await run(script, { options: { stream } });
    expect(outcome.error).toMatchObject({ status: 400, code: 'context_overflow' });
  });

  const events = (text) => reply.raw(() => new Response(text, { headers: { 'content-type': 'text/event-stream' } }));
  const frames = (...all) => all.map((each) => `data: ${JSON.stringify(each)}\n\n`).join('');
  const half = isChat
    ? frames({ choices: [{ index: 0, delta: { content: 'Hal' } }] })
    : frames(
        { type: 'message_start', message: { usage: { input_tokens: 1 } } },
        { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
        { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hal' } },
      );

  const endedWith = (reason, ...blocks) =>
    isChat
      ? `${half}${frames({ choices: [{ index: 0, delta: {}, finish_reason: reason }] })}data: [DONE]\n\n`
      : half +
        frames(
          { type: 'content_block_stop', index: 0 },
          ...blocks,
          { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: 1 } },
          { type: 'message_stop' },
        );
  const begunCall = {
    type: 'content_block_start',
    index: 1,
    content_block: { type: 'tool_use', id: 'a', name: 'add' },
  };

  it.each([
    ['closes early', half],
    ['ends with an unknown word', endedWith('a_word_of_its_own')],
    ['is only paused', endedWith('pause_turn')],
    ['ends for calls, and has none', endedWith(isChat ? 'tool_calls' : 'tool_use')],
    ...(isChat ? [] : [['never finishes a call', endedWith('end_turn', begunCall)]]),
    ['sends an error', half + frames({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } })],
    ['sends what is no JSON', `${half}data: {"cho\n\n`],
  ])('discards the text of a stream that %s, and retries', async (_, body) => {
    const { loop } = await setUpThrough(create, [events(body), reply.text('Whole')]);
    const all = await collect(loop.stream('go'));
    expect(all.filter(({ type }) => type === 'discard')).toHaveLength(1);
    expect(all.at(-1).outcome).toMatchObject({ status: 'done', text: 'Whole' });
  });

  it('does not retry an invalid request that is reported in the stream', async () => {
    const error = { type: 'invalid_request_error', message: 'No such thing' };
    const { outcome } = await run([events(half + frames({ type: 'error', error }))], { options: { stream: true } });
    expect(outcome.error.message).toContain('No such thing');
  });
});

describe.each(['v3', 'v4'])('a scripted model of the version %s', (specificationVersion) => {
  const usage = { inputTokens: { total: 30, cacheRead: 20, cacheWrite: 5 }, outputTokens: { total: 9, reasoning: 4 } };
  const said = (content, unified = 'stop', raw = unified) => ({ content, usage, finishReason: { unified, raw } });
  const text = (words) => ({ type: 'text', text: words });
  const signed = (signature) => ({ providerMetadata: { lab: { signature } } });
  const call = { type: 'tool-call', toolCallId: 'a', toolName: 'note', input: '{}' };

  async function prepare(results, { spec = {}, options = {}, settings = {} } = {}) {
    const [prompts, warnings, ran] = [[], [], []];
    const next = async ({ prompt }) => results[prompts.push(prompt) - 1];
    const model = { specificationVersion, provider: 'lab', modelId: 'one', doGenerate: next, doStream: next };
    const provider = fromLanguageModel(model, { onWarning: (message) => warnings.push(message), ...settings });
    const toolkit = await createToolkit({ builtins: false, extraTools: [tool('note', () => ran.push('note'))] });
    const loop = agent('worker', spec).loop({ provider, retryBaseMs: 0, ...options }, toolkit);
    return { loop, prompts, warnings, ran };
  }

  it('names the model, and reports the details of its usage', async () => {
    const { result } = await (await prepare([said([text('Hi')])])).loop.run('go');
    expect(result.model).toBe('one');
    expect(result.usage).toEqual({
      promptTokens: 30,
      completionTokens: 9,
      totalTokens: 39,
      cachedTokens: 20,
      cacheWriteTokens: 5,
      reasoningTokens: 4,
    });
  });

  const interleaved = [
    { type: 'reasoning', text: 'Hm', ...signed('r1') },
    { ...text('One. '), ...signed('t1') },
    { type: 'reasoning', text: '', ...signed('r2') },
    text('Two.'),
    { ...call, ...signed('c1') },
  ];
  const shown = ({ content }) =>
    content.map((part) => [part.text ?? part.toolName, part.providerOptions?.lab.signature]);

  it('gets each part back in its place, with its signature', async () => {
    const { loop, prompts } = await prepare([said(interleaved), said([text('Done')])]);
    await loop.run('go');
    expect(shown(prompts[1][1]).join(' | ')).toBe('Hm,r1 | One. ,t1 | ,r2 | Two., | note,c1');
  });

  it("gets a hook's text in place of its own", async () => {
    const beforeLLM = ({ messages }) => ({ messages: messages.map((m) => (m.native ? { ...m, content: 'Cut' } : m)) });
    const { loop, prompts } = await prepare([said(interleaved), said([text('Done')])], {
      spec: { hooks: { beforeLLM } },
    });
    await loop.run('go');
    expect(shown(prompts[1][1]).join(' | ')).toBe('Hm,r1 | ,r2 | Cut, | note,c1');
  });

  it('reads a layout of version 1', async () => {
    const { default: history } = await import('../fixtures/native/ai-sdk-v1.json');
    const { loop, prompts } = await prepare([said([text('Done')])]);
    await loop.run('on', { history });
    expect(shown(prompts[0][1]).join(' | ')).toBe('Hm,r1 | One. ,t1 | ,r2 | Two., | note,c1');
  });

  it('runs no call that the provider has run', async () => {
    const { loop, ran } = await prepare([said([{ ...call, providerExecuted: true }, text('Found')])]);
    expect([(await loop.run('go')).status, ran]).toEqual(['done', []]);
  });

  it('retries a reply that ended in an error, and counts its tokens', async () => {
    const { loop, ran } = await prepare([said([call], 'error', 'MALFORMED_FUNCTION_CALL'), said([text('Hi')])]);
    expect([(await loop.run('go')).result.usage.totalTokens, ran]).toEqual([78, []]);
  });

  // A package gives "other" for each word of a server's that it does not know.
  it.each([
    ['abort', 'done', 'Whole'],
    ['insufficient_system_resource', 'done', 'Whole'],
    ['model_length', 'incomplete', 'Hal'],
    ['sensitive', 'incomplete', 'Hal'],
    ['eos', 'done', 'Hal'],
    ['a_word_of_its_own', 'done', 'Whole'],
    [null, 'done', 'Hal'],
  ])('goes by the word "%s" when the package has no name for it', async (raw, status, words) => {
    const { loop } = await prepare([said([text('Hal')], 'other', raw), said([text('Whole')])]);
    expect(await loop.run('go')).toMatchObject({ status, text: words });
  });

  it('runs no call of a reply that the server aborted', async () => {
    const { loop, ran } = await prepare([said([call], 'other', 'abort'), said([text('Hi')])]);
    expect([(await loop.run('go')).text, ran]).toEqual(['Hi', []]);
  });

  it('takes a window that filled during the reply for an overflow', async () => {
    const { loop } = await prepare([said([text('Ha')], 'length', 'model_context_window_exceeded')]);
    expect((await loop.run('go')).error.code).toBe('context_overflow');
  });

  it.each([
    ['maxTextChars', { type: 'text-delta', id: '0', delta: 'more' }],
    ['maxArgumentChars', { type: 'tool-input-delta', id: '0', delta: 'more' }],
    ['maxCallsPerReply', call],
  ])('ends an endless stream at limits.%s', async (limit, part) => {
    const stream = new ReadableStream({ pull: (controller) => controller.enqueue(part) });
    const { loop } = await prepare([{ stream }], { options: { stream: true, limits: { [limit]: 10 } } });
    expect((await loop.run('go')).error.message).toContain(`limits.${limit} (10)`);
  });

  it('takes a leading think block for reasoning', async () => {
    const events = await collect(
      (await prepare([said([text('<think>Hm</think>Hi')])], { options: { stream: false } })).loop.stream('go'),
    );
    expect([textsOf(events, 'reasoning'), textsOf(events)]).toEqual([['Hm'], ['Hi']]);
  });

  it("warns once of the model's warnings, of a file, and of another model's name", async () => {
    const warned = { ...said([text('Hi'), { type: 'file' }]), warnings: [{ type: 'unsupported', feature: 'topK' }] };
    const { loop, warnings } = await prepare([warned, warned], { options: { model: 'two' } });
    await loop.run('go');
    await loop.run('go');
    expect(warnings.join('\n')).toMatch(/^.*"two", but "one" answers.*\n.*topK is not supported.\n.*made a file.*$/);
  });

  it('keeps a reply though its onWarning throws', async () => {
    const onWarning = () => {
      throw new Error('the log is full');
    };
    const reply = { ...said([text('Hi')]), warnings: [{ type: 'unsupported', feature: 'topK' }] };
    const { loop } = await prepare([reply], { settings: { onWarning } });
    expect(await loop.run('go')).toMatchObject({ status: 'done', text: 'Hi' });
  });

  it('refuses, before any request, a link whose type the transcript would lose', async () => {
    const { loop } = await prepare([]);
    await expect(loop.run([{ type: 'file', mimeType: 'video/mp4', url: LINK }])).rejects.toThrow('cannot carry');
  });
});

it.each([
  ['openai/gpt-5', {}, 'such as gateway("openai/gpt-5")'],
  [
    { specificationVersion: 'v2', modelId: 'old', doStream() {} },
    {},
    'The model "old" has the specificationVersion "v2"',
  ],
  [{ specificationVersion: 'v4', doEmbed() {} }, {}, 'takes a language model'],
  [() => {}, { maxTokens: 5 }, 'maxTokens'],
])('refuses %j with the options %j', (model, options, message) => {
  expect(() => fromLanguageModel(model, options)).toThrow(message);
});
