import { reply } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { settle } from '../support/clock.js';
import { callAdd, deferred, play, setUp, throwing, toolOutputs } from '../support/loop.js';

const hooked = (hooks, spec) => play([callAdd(), reply.text('a')], { options: { hooks }, spec });

describe('hooks', () => {
  it('get their events in order', async () => {
    const log = [];
    const names = ['beforeLLM', 'afterLLM', 'beforeTool', 'afterTool'];
    await hooked(Object.fromEntries(names.map((name) => [name, async (event) => void log.push([name, event])])));
    const call = { name: 'add', args: { a: 1, b: 2 }, id: 'call_0_0', turn: 0 };
    expect(log).toMatchObject([
      ['beforeLLM', { messages: [{ role: 'user', content: 'go' }], tools: [{}], model: 'scripted', turn: 0 }],
      ['afterLLM', { response: expect.any(Object), model: 'scripted', turn: 0 }],
      ['beforeTool', call],
      ['afterTool', { ...call, result: { output: '3', isError: false } }],
      ['beforeLLM', { turn: 1 }],
      ['afterLLM', { turn: 1 }],
    ]);
  });

  it("of the spec replace all of the options'", async () => {
    const [mine, theirs] = [vi.fn(), vi.fn()];
    await hooked({ beforeTool: theirs, afterLLM: theirs }, { hooks: { beforeTool: mine } });
    expect([mine.mock.calls.length, theirs.mock.calls.length]).toEqual([1, 0]);
  });

  it('beforeLLM replaces the messages and tools of a request', async () => {
    const messages = [{ role: 'user', content: 'rewritten' }];
    const { sent } = await play([reply.text('a')], {
      options: { hooks: { beforeLLM: () => ({ messages, tools: [] }) } },
    });
    expect(sent(0).messages).toEqual(messages);
    expect(sent(0)).not.toHaveProperty('tools');
  });

  it('beforeLLM may return the same message again with new content', async () => {
    const note = { role: 'user', content: '' };
    const { sent } = await hooked({
      beforeLLM: ({ turn }) => ({ messages: [Object.assign(note, { content: `turn ${turn}` })] }),
    });
    expect([sent(0).messages[0].content, sent(1).messages[0].content]).toEqual(['turn 0', 'turn 1']);
  });

  it('beforeLLM keeps what it does not return', async () => {
    const { sent } = await hooked({ beforeLLM: ({ messages }) => ({ messages }) });
    expect(sent(0).tools).toHaveLength(1);
  });

  it('afterLLM only observes', async () => {
    const { outcome } = await hooked({ afterLLM: () => ({ response: {} }) });
    expect(outcome).toMatchObject({ status: 'done', text: 'a' });
  });

  it('beforeTool answers in place of the tool', async () => {
    const { added, sent } = await hooked({
      beforeTool: async () => ({ result: { output: 'cached', isError: false } }),
    });
    expect([added, toolOutputs(sent(1).messages)]).toEqual([[], ['cached']]);
  });

  it('beforeTool changes the arguments', async () => {
    const { added } = await hooked({ beforeTool: ({ args }) => ({ args: { ...args, b: 10 } }) });
    expect(added).toEqual([{ a: 1, b: 10 }]);
  });

  it('beforeTool is not asked about a denied call', async () => {
    const beforeTool = vi.fn();
    await hooked({ beforeTool }, { guardrails: [() => 'no'] });
    expect(beforeTool).not.toHaveBeenCalled();
  });

  it('afterTool replaces the result', async () => {
    const { outcome, sent } = await hooked({ afterTool: () => ({ result: { output: 'redacted', isError: true } }) });
    expect(toolOutputs(sent(1).messages)).toEqual(['redacted']);
    expect(outcome.result.toolCalls).toMatchObject([{ output: 'redacted', isError: true }]);
  });

  it('a call is recorded with the arguments that ran, though afterTool throws', async () => {
    const hooks = { beforeTool: () => ({ args: { a: 9, b: 9 } }), afterTool: throwing(new Error('No.')) };
    const { outcome } = await play([callAdd()], { options: { hooks } });
    expect(outcome.result.toolCalls).toMatchObject([{ args: { a: 9, b: 9 } }]);
  });

  it.each([
    ['beforeLLM', [], 0],
    ['afterLLM', [callAdd()], 0],
    ['beforeTool', [callAdd()], 0],
    ['afterTool', [callAdd()], 1],
  ])('a %s that throws is named in the stop, and is not retried', async (name, script, ran) => {
    const hook = vi.fn(throwing(Object.assign(new Error('hook broke'), { status: 503 })));
    const { outcome, added } = await play(script, { options: { hooks: { [name]: hook } } });
    expect(outcome).toMatchObject({ status: 'error', cause: 'hook', stoppedBy: expect.stringContaining(name) });
    expect([hook.mock.calls.length, added.length]).toEqual([1, ran]);
  });

  it.each([
    ['beforeLLM', []],
    ['beforeTool', [callAdd()]],
  ])('nothing starts when %s settles after a cancel', async (name, script) => {
    const [gate, abort] = [deferred(), new AbortController()];
    const { loop, added, model } = await setUp(script, { options: { hooks: { [name]: () => gate.promise } } });
    const running = loop.run('go', { signal: abort.signal });
    await settle();
    abort.abort();
    await running;
    gate.resolve();
    await settle();
    expect([added.length, model.requests.length]).toEqual([0, script.length]);
  });
});
