import { agent, loadCheckpoint, memoryStore, rule } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callEach, tool } from '../support/loop.js';

const SCRIPT = [callEach('step'), callEach('step'), reply.text('Done.')];
const roles = (messages) => messages.map(({ role }) => role).join(' ');

/** The run "r" of three turns, and a way to fork it under any spec. */
async function original(fields = {}) {
  const keys = [];
  const store = memoryStore();
  const tools = [tool('step', (_, { callKey }) => keys.push(callKey), fields)];
  const model = scriptedModel(
    ({ body }) => SCRIPT[body.messages.filter(({ role }) => role === 'assistant').length] ?? reply.text('More.'),
  );
  const worker = (spec = {}) => agent('worker', { soul: 'Be brief.', uses: { tools }, ...spec });
  const options = { ...model.options, store };
  const first = await worker().run('go', { ...options, runId: 'r' });
  const fork = (more, spec = {}) => worker(spec).fork('r', { ...options, runId: 'f', ...more });
  return { keys, store, model, worker, options, first, fork };
}

describe('a fork', () => {
  it('sends what the original sent at that turn, and goes on under new call keys', async () => {
    const { fork, keys, model, store } = await original();
    const entries = await store.load('r');
    const outcome = await fork({ turn: 1 });
    expect(model.requests[3].body).toEqual(model.requests[1].body);
    expect(outcome).toMatchObject({ status: 'done', runId: 'f', turns: 3, result: { toolCallCount: 2 } });
    expect(keys).toEqual(['r.0.0', 'r.1.0', 'f.1.0']);
    expect(await store.load('r')).toEqual(entries);
  });

  it('takes a prompt, at the end too, and gets a name of its own', async () => {
    const { fork, first } = await original();
    const outcome = await fork({ turn: 3, prompt: 'And then?', runId: undefined });
    expect(outcome.result.messages.slice(0, -1)).toEqual([
      ...first.result.messages,
      { role: 'user', content: 'And then?' },
    ]);
    expect(outcome.runId).not.toBe('r');
  });

  it("runs today's agent, with its budgets afresh", async () => {
    const { fork, model, keys } = await original();
    const spec = { soul: 'Be kind.', guardrails: [() => 'frozen'], budget: { maxTurns: 2 } };
    const outcome = await fork({ turn: 1, model: 'other' }, spec);
    const { model: name, messages } = model.requests.at(-1).body;
    expect([outcome.status, name, messages[0].content, keys.length]).toEqual(['done', 'other', 'Be kind.', 2]);
    expect(roles(messages)).toBe('system user assistant tool assistant tool');
  });

  it.each([
    [0, ['f.0.0']],
    [1, []],
  ])('at turn %i has its rules count the calls before that turn alone', async (turn, ran) => {
    const { fork, keys } = await original();
    await fork({ turn }, { rules: [rule.atMost('step', 1)] });
    expect(keys.slice(2)).toEqual(ran);
  });

  it('puts its prompt to the input guardrails', async () => {
    const { fork, store } = await original();
    expect((await fork({ turn: 1, prompt: 'rude' }, { inputGuardrails: [() => 'No.'] })).cause).toBe('inputDenied');
    expect((await store.load('f')).join()).not.toContain('rude');
  });

  it('of a paused run asks for itself, and takes no answer that is meant for the original', async () => {
    const { first, fork, worker, options, keys } = await original({ needsApproval: true });
    await expect(fork({ turn: 1 })).rejects.toThrow('the turns 0 to 0, but not 1');
    const paused = await worker().fork(first.checkpoint, { ...options, store: undefined, turn: 0, runId: 'f' });
    const resume = (answers) => worker().resume(paused.checkpoint, { ...options, store: undefined, ...answers });
    await expect(resume(approving(first))).rejects.toMatchObject({ code: 'unknownRequest' });
    await resume(approving(paused));
    expect(keys).toEqual(['f.0.0']);
  });

  it('is a stored run like any other, which survives a crash and can be forked again', async () => {
    const { fork, worker, options, keys } = await original();
    await fork({ turn: 2 });
    const store = memoryStore();
    await worker().fork(await loadCheckpoint(options.store, 'f'), { ...options, store, turn: 1, runId: 'r' });
    for (const left of await crashesOf(store)) {
      keys.length = 0;
      expect(await worker().resume('r', { ...options, store: left })).toMatchObject({ status: 'done', turns: 3 });
      expect(keys).not.toContain('r.0.0');
    }
  });

  it('of a lead starts its members anew', async () => {
    const keys = [];
    const tools = [tool('step', (_, { callKey }) => keys.push(callKey))];
    const store = memoryStore();
    const { run, model } = await deploy(SCRIPT.slice(1), { tools, options: { store }, asMember: true });
    await run();
    const lead = agent('lead', { soul: 'lead', team: [agent('worker', { soul: 'worker', uses: { tools } })] });
    await lead.fork('r', { ...model.options, store, turn: 0, runId: 'f' });
    expect(keys).toEqual(['r.0.0.0.0', 'f.0.0.0.0']);
  });

  it.each([
    [{}, 'forkOptions.turn must be an integer from 0 up'],
    [{ turn: 4 }, 'the turns 0 to 3, but not 4'],
    [{ turn: 3 }, 'nothing to reply to; give a prompt'],
    [{ turn: 1, prompt: 7 }, 'prompt must be'],
    [{ turn: 1, runId: 'r' }, 'needs a runId of its own'],
    [{ turn: 1, runId: 'taken' }, 'already has a run "taken"'],
  ])('refuses %j before any model call', async (options, message) => {
    const { fork, model } = await original();
    await fork({ turn: 2, runId: 'taken' });
    await expect(fork(options)).rejects.toThrow(message);
    expect(model.requests).toHaveLength(4);
  });
});
