import { readFileSync } from 'node:fs';
import { agent } from 'loopchart';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { messagesBody } from '../../src/providers/anthropic/request.js';
import { tool } from '../support/loop.js';
import { signingClaude } from './claude.js';

const stored = (name) => JSON.parse(readFileSync(new URL(`../fixtures/native/${name}.json`, import.meta.url), 'utf8'));
const edit = (log, role, change) => log.map((message) => (message.role === role ? { ...message, ...change } : message));
const unsigned = ({ native: _, ...message }) => message;

describe('signed thinking', () => {
  it.each(['look', 'broken'])('is kept in a later run, behind a call of %s', async (name) => {
    const run = signingClaude();
    const { log } = await run(`Call ${name}`);
    const { sent, body } = await run('More.', log);
    expect(sent).toEqual(['s1', 's2']);
    expect(body.messages[2].content[0].is_error).toBe(name === 'broken' || undefined);
  });

  it.each([
    ['system prompt', { systemPrompt: 'B' }],
    ['tool list', { tools: [tool('look', () => 'seven')] }],
    ['requestParams.system', { requestParams: { system: 'Mine.' } }],
  ])('is dropped behind a changed %s, and new thinking is kept', async (_, change) => {
    const run = signingClaude();
    const second = await run('More.', (await run('Call look')).log, change);
    expect(second.sent).toEqual([]);
    expect((await run('Again.', second.log, change)).sent).toEqual(['s3']);
    expect((await run('Back.', second.log)).sent).toEqual(['s1', 's2']);
  });

  it.each([
    ['a shortened result', (log) => edit(log, 'tool', { content: 'cut' }), ['s1']],
    ['a trimmed start', (log) => log.slice(5), []],
    ['a chain without its start', (log) => log.with(2, unsigned(log[2])), ['s2', 's3']],
    ['a gap in the chain', (log) => log.with(4, unsigned(log[4])), ['s1']],
  ])('is kept as far as it holds after %s', async (_, change, kept) => {
    const run = signingClaude();
    const { log } = await run('More.', (await run('Call look')).log);
    expect((await run('Again.', change(log))).sent).toEqual(kept);
  });

  it('is bound to what a hook sent, not to the log', async () => {
    const hooks = { beforeLLM: ({ messages }) => ({ messages: edit(messages, 'tool', { content: 'hidden' }) }) };
    const run = signingClaude();
    const { log } = await run('Call look', [], { hooks });
    expect((await run('More.', log, { hooks })).sent).toEqual(['s1', 's2']);
    expect((await run('More.', log)).sent).toEqual(['s1']);
  });

  it.each(['claude-sonnet-4-5-20250929', 'claude-opus-5-20260901', 'deepseek-v4-pro'])(
    'always goes back to %s, which binds nothing',
    async (model) => {
      const run = signingClaude(model);
      expect((await run('More.', (await run('Call look')).log, { systemPrompt: 'B' })).sent).toEqual(['s1', 's2']);
    },
  );

  it.each([
    ['anthropic-v1', 'claude-opus-4-8', ['s1', 's2']],
    ['anthropic-v1', 'claude-opus-5-5', []],
    ['anthropic-v2', 'claude-opus-5-5', ['s1', 's2']],
  ])('is read from %s for %s', (name, model, kept) => {
    const messages = [...stored(name), { role: 'user', content: 'More.' }];
    const body = messagesBody({ model, messages, tools: [], failedCallIds: [], stream: false });
    expect(JSON.stringify(body).match(/(?<="signature":")\w+/g) ?? []).toEqual(kept);
    expect(body.messages[3].content.at(-1).text).toBe('Fine.');
  });

  it('is dropped from the middle of a reply whose text was rewritten', async () => {
    const thought = (signature) => ({ type: 'thinking', thinking: '', signature });
    const content = [thought('a'), { type: 'text', text: 'One.' }, thought('b'), { type: 'text', text: 'Two.' }];
    const fetch = vi.fn(async () => Response.json({ content, stop_reason: 'end_turn' }));
    const loop = agent('worker', {}).loop({
      style: 'anthropic',
      baseUrl: 'http://scripted.invalid',
      model: 'm',
      fetch,
    });
    const { result } = await loop.run('Go.');
    await loop.run('More.', { history: edit(result.messages, 'assistant', { content: 'Uno.Dos.' }) });
    const sent = JSON.parse(fetch.mock.lastCall[1].body).messages[1].content;
    expect(sent.map((block) => block.signature ?? block.text)).toEqual(['a', 'Uno.', 'Dos.']);
  });
});

describe('room to think', () => {
  it.each([
    ['claude-sonnet-5', {}, 64_000, true],
    ['us.anthropic.claude-fable-5-1-v1:0', {}, 64_000, true],
    ['claude-opus-4-6', { thinking: { type: 'adaptive' } }, 64_000, true],
    ['claude-sonnet-5', { thinking: { type: 'disabled' } }, 16_384, undefined],
    ['claude-sonnet-5', { max_tokens: 1000 }, 1000, undefined],
    ['claude-opus-4-20250514', {}, 16_384, undefined],
    ['claude-3-7-sonnet-20250219', {}, 16_384, undefined],
    ['glm-5', {}, 16_384, undefined],
  ])('gives %s with %j %i tokens', (model, params, tokens, stream) => {
    const body = messagesBody({ model, messages: [], tools: [], failedCallIds: [], stream: false }, params);
    expect([body.max_tokens, body.stream]).toEqual([tokens, stream]);
  });

  const opens = (type) => ({ type: 'content_block_start', index: 0, content_block: { type } });
  const closes = { type: 'content_block_stop', index: 0 };
  const answer = [
    closes,
    { type: 'content_block_start', index: 1, content_block: { type: 'text', text: 'Fine.' } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
    { type: 'message_stop' },
  ];

  it.each([
    ['waits through 20 minutes of pings in a thinking block', [opens('thinking')], 20, 1],
    ['gives up on a thinking block after an hour', [opens('thinking')], 70, 2],
    ['gives up on pings after the thinking', [opens('thinking'), closes], 20, 2],
    ['gives up on pings in a text block', [opens('text')], 20, 2],
  ])('%s', async (_, opening, minutes, requests) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    async function* slowly() {
      const frame = (event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`);
      yield* opening.map(frame);
      for (let minute = 0; minute < minutes; minute++) {
        await new Promise((resolve) => setTimeout(resolve, 60_000));
        yield frame({ type: 'ping' });
      }
      yield* answer.map(frame);
    }
    const fetch = vi
      .fn(async () => Response.json({ content: 'Fine.', stop_reason: 'end_turn' }))
      .mockImplementationOnce(async () => new Response(ReadableStream.from(slowly())));
    const options = { style: 'anthropic', baseUrl: 'http://scripted.invalid', model: 'claude-sonnet-5', fetch };
    const outcome = agent('worker', {}).loop(options).run('Go.');
    await vi.waitFor(() => expect(fetch).toHaveBeenCalled());
    await vi.advanceTimersByTimeAsync((minutes + 1) * 60_000);
    expect(await outcome).toMatchObject({ status: 'done', text: 'Fine.' });
    expect(fetch).toHaveBeenCalledTimes(requests);
  });
});
