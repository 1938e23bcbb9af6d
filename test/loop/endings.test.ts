import { getEventListeners } from 'node:events';
import { historyFault, reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { advance, fastForward, settle, simulateClock } from '../support/clock.js';
import { callAdd, callEach, deferred, fails, never, passes, play, setUp, throwing, tool } from '../support/loop.js';

const broken = throwing(new Error('it broke'));
const gate = (verify, maxAttempts = 1) => ({ completion: { verify, maxAttempts } });
const hook = (name, run) => ({ spec: { hooks: { [name]: run } } });

/** Runs on a simulated clock, and checks what every ending promises. */
async function end(script, { spec = {}, options = {}, tools = [] } = {}, abort = new AbortController()) {
  const unhandled = vi.fn();
  process.on('unhandledRejection', unhandled);
  onTestFinished(() => void process.off('unhandledRejection', unhandled));
  // Every kind of timer is armed, so that one left behind shows.
  const { loop } = await setUp(script, {
    spec: { ...spec, budget: { maxWallMs: 8e6, ...spec.budget } },
    options: { timeoutMs: 9e6, toolTimeoutMs: 7e6, ...options },
    tools,
  });
  const outcome = await fastForward(loop.run('go', { signal: abort.signal }));

  expect(historyFault(outcome.result.messages)).toBeUndefined();
  expect(JSON.parse(JSON.stringify(outcome))).toEqual(outcome);
  expect(outcome.result.status).toBe(outcome.status);
  expect(outcome.result.limit).toBe(outcome.status === 'incomplete' ? outcome.cause : undefined);
  expect(outcome.result.toolCallCount).toBe(outcome.result.toolCalls.length);
  if (outcome.status !== 'done') expect(outcome.stoppedBy).not.toMatch(/undefined|\{\w+\}|\[object|^$/);
  expect(vi.getTimerCount()).toBe(0);
  expect(getEventListeners(abort.signal, 'abort')).toEqual([]);
  expect(unhandled).not.toHaveBeenCalled();
  return outcome;
}

describe('an ending keeps the work so far, and leaves nothing behind', () => {
  const laterTurn = ({ turn }) => (turn > 0 ? broken() : undefined);

  it.each([
    ['done', undefined, [reply.text('a')], { spec: gate(passes) }],
    ['incomplete', 'completion', [reply.text('a'), reply.text('b')], { spec: gate(fails, 2) }],
    ['incomplete', 'maxTurns', [], { options: { maxTurns: 1 } }],
    ['incomplete', 'maxTokens', [], { spec: { budget: { maxTokens: 1 } } }],
    ['incomplete', 'maxToolCalls', [callAdd()], { spec: { budget: { maxToolCalls: 1 } } }],
    ['incomplete', 'outputLength', [reply.cutOff('half')], {}],
    ['incomplete', 'outputLength', [reply.cutOff()], {}],
    ['incomplete', 'outputLength', Array(3).fill(reply.cutOff(reply.call('add', '{"a":'))), {}],
    ['incomplete', 'contentFilter', [reply.filtered()], {}],
    ['error', 'model', [reply.httpError(400, 'it broke')], {}],
    ['error', 'verifier', [reply.text('a')], { spec: gate(broken) }],
    ['error', 'verifier', [reply.text('a')], { spec: gate(async () => broken()) }],
    ['error', 'hook', [], hook('beforeLLM', laterTurn)],
    ['error', 'hook', [callAdd()], hook('afterLLM', laterTurn)],
    ['error', 'hook', [callAdd()], hook('beforeTool', laterTurn)],
    ['error', 'hook', [callAdd()], hook('afterTool', async (event) => laterTurn(event))],
  ])('%s, %s (%#)', async (status, cause, script, config) => {
    simulateClock();
    const outcome = await end([callAdd(), ...script], config);
    expect([outcome.status, outcome.cause]).toEqual([status, cause]);
    expect(outcome.result.toolCalls[0]).toMatchObject({ output: '3', isError: false });
    if (status === 'error') {
      expect(outcome.stoppedBy).toContain('it broke');
      expect(outcome.error).toMatchObject({ name: expect.any(String), message: expect.stringContaining('it broke') });
    }
  });
});

const slowSchema = z.object({}).refine(never);
const endlessBody = () => new Response(new ReadableStream(), { headers: { 'content-type': 'application/json' } });

describe.each([
  ['a request', [reply.stall()], {}],
  ['a response body', [reply.raw(endlessBody)], {}],
  ['a fetch that ignores its signal', [reply.raw(never)], {}],
  ['a backoff', [reply.httpError(500, 'busy')], { options: { retryBaseMs: 20_000 } }],
  ['a tool', [callEach('t')], { tools: [tool('t', never)] }],
  ['a schema', [callEach('t')], { tools: [tool('t', () => '', { inputSchema: slowSchema })] }],
  ['a verifier', [reply.text('a')], { spec: gate(never) }],
  ['beforeLLM', [], hook('beforeLLM', never)],
  ['afterLLM', [callAdd()], hook('afterLLM', never)],
  ['beforeTool', [callAdd()], hook('beforeTool', never)],
  ['afterTool', [callAdd()], hook('afterTool', never)],
])('%s cannot outlive', (_, script, { spec, options, tools }) => {
  it.each([
    ['timeoutMs', 'timeout', { options: { ...options, timeoutMs: 1000 }, spec }],
    ['maxWallMs', 'maxWallMs', { options, spec: { ...spec, budget: { maxWallMs: 1000 } } }],
    ['the signal', 'cancelled', { options, spec }],
  ])('%s', async (__, cause, config) => {
    simulateClock();
    const abort = new AbortController();
    if (cause === 'cancelled') setTimeout(() => abort.abort(), 1000);
    const startedAt = Date.now();
    expect(await end(script, { ...config, tools }, abort)).toMatchObject({ status: 'incomplete', cause });
    expect(Date.now() - startedAt).toBe(1000);
  });
});

describe('stopping', () => {
  it('makes no request under a signal that has already fired', async () => {
    const { loop, model } = await setUp([]);
    expect(await loop.run('go', { signal: AbortSignal.abort() })).toMatchObject({ cause: 'cancelled', turns: 0 });
    await settle();
    expect(model.requests).toEqual([]);
  });

  it('makes no request once the soul has fired the signal', async () => {
    const abort = new AbortController();
    const { loop, model } = await setUp([], { spec: { soul: () => (abort.abort(), 'Be brief.') } });
    expect(await loop.run('go', { signal: abort.signal })).toMatchObject({ cause: 'cancelled', turns: 0 });
    await settle();
    expect(model.requests).toEqual([]);
  });

  it('runs no call once a guardrail has fired the signal', async () => {
    const abort = new AbortController();
    const { loop, added } = await setUp([callAdd()], { spec: { guardrails: [() => abort.abort()] } });
    expect((await loop.run('go', { signal: abort.signal })).cause).toBe('cancelled');
    await settle();
    expect(added).toEqual([]);
  });

  it('starts no call after maxWallMs, even when a tool has kept the timer from firing', async () => {
    simulateClock();
    const block = vi.fn(() => void vi.setSystemTime(Date.now() + 2000));
    const config = {
      tools: [tool('t', block)],
      options: { toolConcurrency: 1 },
      spec: { budget: { maxWallMs: 1000 } },
    };
    expect((await end([callEach('t', 't')], config)).cause).toBe('maxWallMs');
    expect(block).toHaveBeenCalledTimes(1);
  });

  it('holds one deadline over all attempts', async () => {
    simulateClock();
    const verify = () => new Promise((resolve) => setTimeout(resolve, 400, fails()));
    const { loop } = await setUp(() => reply.text('a'), { spec: gate(verify, 9), options: { timeoutMs: 1000 } });
    expect(await fastForward(loop.run('go'))).toMatchObject({ cause: 'timeout', attempts: 3 });
  });

  it('starts the clock at the run, not when the loop is made', async () => {
    simulateClock();
    const { loop } = await setUp([reply.text('a')], { options: { timeoutMs: 1000 } });
    await advance(5000);
    expect((await fastForward(loop.run('go'))).status).toBe('done');
  });

  it("aborts the verifier's signal, and ignores its late verdict", async () => {
    const [verdict, abort] = [deferred(), new AbortController()];
    const verify = vi.fn(() => verdict.promise);
    const { loop } = await setUp([reply.text('a')], { spec: gate(verify) });
    const running = loop.run('go', { signal: abort.signal });
    await settle();
    abort.abort();
    verdict.resolve(passes());
    expect(await running).toMatchObject({ cause: 'cancelled', text: 'a' });
    expect(verify.mock.calls[0][1].signal.aborted).toBe(true);
  });

  it('swallows the rejection of a tool that it aborted', async () => {
    simulateClock();
    const run = (_, { signal }) => new Promise((__, reject) => signal.addEventListener('abort', reject));
    expect((await end([callEach('t')], { tools: [tool('t', run)], options: { timeoutMs: 10 } })).cause).toBe('timeout');
  });

  it('aborts the other tools when a hook fails', async () => {
    simulateClock();
    const run = vi.fn(never);
    const tools = [tool('wait', run), tool('quick', () => '')];
    expect((await end([callEach('wait', 'quick')], { tools, ...hook('afterTool', broken) })).cause).toBe('hook');
    expect(run.mock.calls[0][1].signal.aborted).toBe(true);
  });

  it.each([broken, async () => broken()])('is not caused by an onMetric that fails (%#)', async (onMetric) => {
    simulateClock();
    expect((await end([callAdd(), reply.text('a')], { options: { onMetric } })).status).toBe('done');
  });

  it('keeps the text of a cut-off reply, and runs none of its calls', async () => {
    const cut = reply.cutOff(reply.calls([{ name: 'add', args: { a: 1, b: 2 } }], { text: 'half' }));
    const { outcome, added } = await play(() => cut);
    expect([outcome.cause, outcome.text, added]).toEqual(['outputLength', 'half', []]);
  });
});
