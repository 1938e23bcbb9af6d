import { agent, loadCheckpoint, memoryStore, pending, rule, toCheckpoint } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callAdd, callEach, fails, never, setUp, throwing, tool, toolOutputs } from '../support/loop.js';

const DOWN = reply.httpError(503, 'Down.');
const DONE = reply.text('Done.');
const retry = true;

async function stored(script, { options = {}, ...config } = {}) {
  const store = memoryStore();
  const parts = await setUp(script, { ...config, options: { store, retries: 0, ...options } });
  return { ...parts, store, first: await parts.loop.run('go', { runId: 'r' }) };
}

describe('retry', () => {
  it('sends the failed model call again, with no new prompt, and runs no tool twice', async () => {
    const { loop, first, added, sent } = await stored([callAdd(), DOWN, DONE]);
    expect([first.cause, (await loop.resume('r')).cause]).toEqual(['model', 'model']);
    const outcome = await loop.resume('r', { retry });
    expect([outcome.status, outcome.turns, added.length]).toEqual(['done', 2, 1]);
    expect(sent(2)).toEqual(sent(1));
    expect((await loop.resume('r')).result).toEqual(outcome.result);
  });

  it.each([
    ['done', [DONE], {}],
    ['completion', [DONE], { completion: { verify: fails, maxAttempts: 1 } }],
    ['contentFilter', [reply.filtered()], {}],
    ['hook', [], { hooks: { beforeLLM: throwing(new Error('No.')) } }],
    ['inputDenied', [], { inputGuardrails: [() => 'No.'] }],
  ])('leaves the ending %s as it is', async (ending, script, spec) => {
    const { loop, first, store } = await stored(script, { spec });
    const entries = await store.load('r');
    expect(first.cause ?? first.status).toBe(ending);
    expect(await loop.resume('r', { retry, budget: { maxTurns: 50 } })).toEqual(first);
    expect(await store.load('r')).toEqual(entries);
  });

  it.each([
    ['maxTurns', 2],
    ['maxTokens', 20],
    ['maxToolCalls', 1],
  ])('goes on after %s only once the bound is higher', async (cause, bound) => {
    const add = reply.call('add', { a: 1, b: 2 }, { usage: { promptTokens: 10, completionTokens: 0 } });
    const { loop, first, model } = await stored([add, add, add, DONE], { spec: { budget: { [cause]: bound } } });
    expect([first.cause, (await loop.resume('r', { retry })).cause, model.requests.length]).toEqual([cause, cause, 2]);
    expect((await loop.resume('r', { retry, budget: { [cause]: 100 } })).status).toBe('done');
  });

  it('keeps its budget over a later pause, above the spec and the options, and counts what was spent', async () => {
    const tools = [tool('ship', () => 'shipped', { needsApproval: true })];
    const { loop } = await stored([callAdd(), callEach('ship'), callAdd()], { tools, options: { maxTurns: 1 } });
    const paused = await loop.resume('r', { retry, budget: { maxTurns: 3, maxTokens: undefined } });
    expect((await loop.resume('r', approving(paused))).stoppedBy).toContain('maxTurns (3)');
  });

  it('asks for a real call after a model that kept writing them as text', async () => {
    const asText = reply.text('<tool_call>{"name":"add","arguments":{"a":1,"b":2}}</tool_call>');
    const { loop, first, added } = await stored([asText, callAdd(), DONE]);
    expect(first.error.code).toBe('call_as_text');
    expect([(await loop.resume('r', { retry })).text, added.length]).toEqual(['Done.', 1]);
  });

  it('refuses a budget that is bad, or that comes without it', async () => {
    const { loop } = await stored([DOWN]);
    await expect(loop.resume('r', { budget: { maxTurns: 5 } })).rejects.toThrow('without `retry: true`');
    await expect(loop.resume('r', { retry, budget: { maxTurn: 5 } })).rejects.toThrow('budget.maxTurn is not a known');
    await expect(loop.resume('r', { retry: 'yes' })).rejects.toThrow('resumeOptions.retry must be true or false');
  });

  it('runs a tool once though two processes retry at the same time', async () => {
    const store = memoryStore();
    const ran = [];
    const config = { tools: [tool('pay', () => ran.push('pay'))], options: { store, retries: 0 } };
    await (await deploy([DOWN], config)).run();
    const both = await Promise.all([0, 1].map(() => deploy([callEach('pay'), DONE], config)));
    const outcomes = await Promise.all(both.map(({ resume }) => resume('r', { retry })));
    expect([ran, outcomes.some(({ status }) => status === 'done')]).toEqual([['pay'], true]);
  });
});

describe('retry after a cancel', () => {
  /** `first` has finished, `cut` is cancelled as it runs, and `later` has not started. */
  async function cancelled({ idempotent = false } = {}) {
    const ran = [];
    const stopper = new AbortController();
    const run = (name) => () => {
      ran.push(name);
      if (name !== 'cut' || stopper.signal.aborted) return 'ok';
      stopper.abort();
      return never();
    };
    const tools = ['first', 'cut', 'later'].map((name) => tool(name, run(name), { idempotent }));
    const on = (store, spec = {}) =>
      deploy([callEach('first', 'cut', 'later'), DONE], { tools, spec, options: { store, toolConcurrency: 1 } });
    const store = memoryStore();
    const first = await (await on(store)).run({ signal: stopper.signal });
    return { ran, on, store, first };
  }

  it('runs the calls that had not started, and no other', async () => {
    const { ran, on, store, first } = await cancelled();
    const { resume } = await on(store);
    expect(toolOutputs(first.result.messages)[2]).toContain('was not run');
    expect(await resume('r')).toEqual(first);
    const outcome = await resume('r', { retry });
    expect(ran).toEqual(['first', 'cut', 'later']);
    expect(toolOutputs(outcome.result.messages)).toEqual(['ok', expect.stringContaining('effect is unknown'), 'ok']);
    expect(await resume('r', { retry })).toEqual(outcome);
  });

  it.each([
    ['ends', false, /^The call was interrupted when the run stopped, .* Check before you repeat it\.$/],
    ['may not run again', true, /^denied: frozen\nAn earlier start of this call was interrupted when the run stopped/],
  ])('blames no crash for an interrupted call that %s', async (_, idempotent, told) => {
    const { on, store } = await cancelled({ idempotent });
    const outcome = await (await on(store, { guardrails: [() => 'frozen'] })).resume('r', { retry });
    expect(toolOutputs(outcome.result.messages)[1]).toMatch(told);
  });

  it('tells of an interrupted call that then pauses, and is refused', async () => {
    const { on, store } = await cancelled({ idempotent: true });
    const { resume } = await on(store, { hooks: { beforeTool: () => pending({ kind: 'check', prompt: 'Go on?' }) } });
    const { requests } = await resume('r', { retry });
    const outcome = await resume('r', { answers: requests.map(({ id }) => ({ id, ok: false })) });
    expect(toolOutputs(outcome.result.messages)[1]).toMatch(/refused\.\nAn earlier start/);
  });

  it("keeps a person's edit of an interrupted call across a further cancel", async () => {
    const { on, store } = await cancelled({ idempotent: true });
    const beforeTool = ({ name }) => (name === 'cut' ? pending({ kind: 'check', prompt: 'Go on?' }) : undefined);
    const { resume } = await on(store, { hooks: { beforeTool } });
    const { requests } = await resume('r', { retry });
    const answers = [{ id: requests[0].id, ok: true, args: { less: true } }];
    expect((await resume('r', { answers, signal: AbortSignal.abort() })).cause).toBe('cancelled');
    const outcome = await resume('r', { retry });
    expect(outcome.result.toolCalls[1]).toMatchObject({ args: { less: true }, isError: false });
  });

  it('does not repeat an interrupted call whose tool ceased to be idempotent during a pause', async () => {
    const { on, store } = await cancelled({ idempotent: true });
    const hooks = { beforeTool: () => pending({ kind: 'check', prompt: 'Go on?' }) };
    const paused = await (await on(store, { hooks })).resume('r', { retry });
    const later = await cancelled();
    const outcome = await (await later.on(store)).resume('r', approving(paused));
    expect(later.ran).toEqual(['first', 'cut', 'later']);
    expect(toolOutputs(outcome.result.messages)[1]).toContain('effect is unknown');
  });

  it('tells of an interrupted call that a hook then answers for', async () => {
    const { on, store } = await cancelled({ idempotent: true });
    const hooks = { beforeTool: () => ({ result: 'Not today.' }) };
    const outcome = await (await on(store, { hooks })).resume('r', { retry });
    const output = expect.stringMatching(/^Not today\.\nAn earlier start/);
    expect(outcome.result.toolCalls[1]).toMatchObject({ output, isError: true });
  });

  it('blames the crash if the run never stopped', async () => {
    const { on, store } = await cancelled();
    const told = [];
    for (const left of await crashesOf(store)) {
      const outcome = await (await on(left)).resume('r', { retry });
      told.push(toolOutputs(outcome.result.messages)[1]);
    }
    expect(told.slice(-2)).toEqual([expect.stringContaining('by a crash'), expect.stringContaining('the run stopped')]);
  });

  it('runs an interrupted call again if its tool is idempotent', async () => {
    const { ran, on, store } = await cancelled({ idempotent: true });
    await (await on(store)).resume('r', { retry });
    expect(ran).toEqual(['first', 'cut', 'cut', 'later']);
  });

  it('vets them under the code that is deployed now', async () => {
    const { ran, on, store } = await cancelled();
    const outcome = await (await on(store, { guardrails: [() => 'frozen'] })).resume('r', { retry });
    expect([ran, toolOutputs(outcome.result.messages)[2]]).toEqual([['first', 'cut'], 'denied: frozen']);
  });

  it('holds them to a rule, for which the interrupted call has failed', async () => {
    const { ran, on, store } = await cancelled();
    await (await on(store, { rules: [rule.requires('later', { after: 'cut' })] })).resume('r', { retry });
    expect(ran).toEqual(['first', 'cut']);
  });

  it("is not what a thread's next message does, so there the call stays closed", async () => {
    const ran = [];
    const tools = [tool('ship', () => ran.push('ship'), { needsApproval: true })];
    const options = { ...scriptedModel([callEach('ship'), DONE]).options, store: memoryStore() };
    const open = () => agent('a', { uses: { tools } }).thread('t', options);
    await open().send('Ship.');
    await open().cancel();
    expect([(await open().send('Never mind.')).status, ran]).toEqual(['done', []]);
    expect(toolOutputs(await open().messages())).toEqual([expect.stringContaining('did not go ahead')]);
  });

  it('starts no call again after a crash at any write', async () => {
    const { ran, on, store } = await cancelled();
    const ended = (await store.load('r')).length;
    await (await on(store)).resume('r', { retry });
    const runs = [];
    for (const left of (await crashesOf(store)).slice(ended - 1)) {
      ran.length = 0;
      const outcome = await (await on(left)).resume('r', { retry });
      expect([outcome.status, toolOutputs(outcome.result.messages).length]).toEqual(['done', 3]);
      runs.push(ran.join());
    }
    expect(runs.join(' ').trim()).toBe('later');
  });

  it.each([
    ['an approval', {}],
    ["a member's approval", { asMember: true }],
    ['a sign-off', { signs: true }],
  ])('finds %s still open, under the same id', async (_, { asMember, signs }) => {
    const ran = [];
    const verify = (_, { answer }) => (answer ? { ok: true } : pending({ kind: 'approval', prompt: 'Sign?' }));
    const { run, resume } = await deploy([callEach('ship'), DONE], {
      tools: [tool('ship', () => ran.push('ship'), { needsApproval: !signs })],
      spec: signs ? { completion: { verify, maxAttempts: 1 } } : {},
      options: { store: memoryStore() },
      asMember,
    });
    const paused = await run();
    for (const again of [false, true]) {
      expect((await resume('r', { retry: again, signal: AbortSignal.abort() })).cause).toBe('cancelled');
    }
    await expect(resume('r', approving(paused))).rejects.toMatchObject({ code: 'unknownRequest' });
    expect((await resume('r', { retry })).requests).toEqual(paused.requests);
    expect([(await resume('r', { retry, ...approving(paused) })).status, ran]).toEqual(['done', ['ship']]);
  });

  it('does not go on without a message that was never screened', async () => {
    const { loop } = await setUp([], { spec: { inputGuardrails: [never] }, options: { store: memoryStore() } });
    expect((await loop.run('go', { runId: 'r', signal: AbortSignal.abort() })).cause).toBe('cancelled');
    expect((await loop.resume('r', { retry })).stoppedBy).toContain('send it again');
  });

  it.each([[undefined], [memoryStore()]])("is a machine's input too", async (store) => {
    const tools = [tool('ship', () => 'shipped', { needsApproval: true })];
    const { machine } = await setUp([callEach('ship'), DONE], { tools, options: { store } });
    const actor = createActor(machine(), { input: { prompt: 'go', runId: 'r' } }).start();
    await waitFor(actor, (snapshot) => snapshot.matches('pending'));
    actor.send({ type: 'cancel' });
    await toPromise(actor);
    const input = { checkpoint: toCheckpoint(actor.getSnapshot()), retry, answers: [{ id: 'r.0.0.0', ok: true }] };
    const second = createActor(machine(), { input }).start();
    expect(toolOutputs((await toPromise(second)).result.messages)).toEqual(['shipped']);
    if (store) expect((await loadCheckpoint(store, 'r')).log).toEqual(toCheckpoint(second.getSnapshot()).log);
  });
});
