import { agent, createLoopMachine, memoryStore, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { assign, createActor, createMachine, fromPromise, toPromise } from 'xstate';
import { z } from 'zod';
import { deferred, fails, never, passes, toolOutputs } from '../support/loop.js';
import { release } from './machines.js';
import { calls, done, world } from './world.js';

const findFirst = rule.requires('pay', { after: 'find', key: 'id' });
const asks = { needsApproval: true };

describe('a rule in the loop', () => {
  it('denies a call, names itself and its state, and lets it through later', async () => {
    const { run, started, events } = await world([calls('deploy'), calls('test'), calls('deploy'), done], {
      rules: [release],
    });
    const { status, result } = await run();
    expect([status, ...started()]).toEqual(['done', 'test', 'deploy']);
    expect(events('denial')).toMatchObject([{ name: 'deploy', rule: 'release', state: 'untested' }]);
    expect(toolOutputs(result.messages)[0]).toBe(`denied: ${events('denial')[0].reason}`);
    expect(events('rule').map(({ from, event, state }) => [from, event, state])).toEqual([
      [undefined, undefined, 'untested'],
      ['untested', 'test.done', 'tested'],
      ['tested', 'deploy.done', 'live'],
    ]);
  });

  it('is asked after the guardrails, and before an approval', async () => {
    const noA = ({ args }) => (args.id === 'a' ? 'not a' : 'allow');
    const spec = { guardrails: [noA], rules: [findFirst] };
    const { run, events } = await world([calls('pay:a', 'pay:b'), done], spec, { tools: { pay: asks } });
    expect((await run()).status).toBe('done');
    expect(events('denial').map(({ guardrail }) => guardrail)).toEqual(['noA', 'pay requires find']);
  });

  it('keeps its state apart in runs that overlap', async () => {
    const script = ({ body }) => (body.messages.length > 1 ? done : calls('pay'));
    const { worker, options, started } = await world(script, { rules: [rule.atMost('pay', 1)] });
    await Promise.all([worker.run('one', options), worker.run('two', options)]);
    expect(started()).toEqual(['pay', 'pay']);
  });

  it('hears a person, but not what the loop itself tells the model', async () => {
    const oncePerMessage = createMachine({
      initial: 'spent',
      on: { 'loop.message': '.fresh' },
      states: { fresh: { on: { pay: 'spent' } }, spent: {} },
    });
    const spec = { rules: [oncePerMessage], completion: { verify: fails, maxAttempts: 2 } };
    const { run, started } = await world([calls('pay:a'), done, calls('pay:b'), done], spec);
    await run();
    expect(started()).toEqual(['pay:a']);
  });

  it('steps through each event once, however long the run', async () => {
    let steps = 0;
    const counter = createMachine({ on: { 'find.done': { actions: assign(() => ({ steps: ++steps })) } } });
    const script = [...Array.from({ length: 60 }, (_, turn) => calls(turn % 30 === 0 ? 'find' : 'edit')), done];
    await (await world(script, { rules: [counter], budget: { maxTurns: 61 } })).run();
    expect(steps).toBe(2);
  });

  it('costs an agent with no rules nothing', async () => {
    const { worker, options, toolkit } = await world([calls('edit'), done], { rules: [] });
    const machine = createLoopMachine(worker, options, toolkit);
    expect(JSON.stringify(machine.config)).not.toMatch(/rul(e|ing)|[^n]queue|instructions/i);
    const actor = createActor(machine, { input: { prompt: 'go' } }).start();
    await toPromise(actor);
    expect(actor.getSnapshot().context).not.toHaveProperty('rules');
  });

  it('ends the run as an error if the rules cannot be reached', async () => {
    const { worker, options, toolkit, started } = await world([], { rules: [release] });
    const actors = { consultRules: fromPromise(() => Promise.reject(new Error('no worker'))) };
    const actor = createActor(createLoopMachine(worker, options, toolkit).provide({ actors }), {
      input: { prompt: 'go' },
    });
    expect(await toPromise(actor.start())).toMatchObject({
      status: 'error',
      stoppedBy: expect.stringContaining('no worker'),
    });
    expect(started()).toEqual([]);
  });
});

describe.each([
  ['with no store', () => ({})],
  ['with a store', () => ({ store: memoryStore() })],
])('the calls of one reply, %s', (_, options) => {
  const play = async (script, spec, tools) => {
    const made = await world(script, spec, { tools, options: options() });
    return { ...made, outcome: await made.run() };
  };

  it('run in order, each judged in the state that the one before left', async () => {
    const { trace } = await play([calls('test', 'edit', 'deploy', 'test', 'deploy'), done], { rules: [release] });
    expect(trace.join(' ')).toBe('+test -test +edit -edit +test -test +deploy -deploy');
  });

  it('overlap where their order cannot matter, or no rule names them', async () => {
    const script = [calls('find:a', 'find:b', 'find:bad', 'pay:a', 'pay:b', 'pay:bad', 'edit'), done];
    const { trace, outcome } = await play(script, { rules: [findFirst] });
    expect(trace.slice(0, 4)).toEqual(['+find:a', '+find:b', '+find:bad', '+edit']);
    expect(trace.slice(8)).toEqual(['+pay:a', '+pay:b', '-pay:a', '-pay:b']);
    expect(outcome.result.toolCalls.map(({ name }) => name).join()).toBe('find,find,find,pay,pay,pay,edit');
  });

  it('cannot overdraw a count together', async () => {
    const { started } = await play([calls('pay:a', 'pay:b', 'pay:c'), done], { rules: [rule.atMost('pay', 2)] });
    expect(started()).toEqual(['pay:a', 'pay:b']);
  });

  it.each([
    [true, ['edit', 'pay:a']],
    [false, ['edit', 'pay:b']],
  ])('wait behind an approval, which is answered %s', async (ok, ran) => {
    const tools = { pay: { needsApproval: ({ id }) => id === 'a' } };
    const spec = { rules: [rule.atMost('pay', 1)] };
    const { outcome, answer, started } = await play([calls('pay:a', 'pay:b', 'edit'), done], spec, tools);
    expect([outcome.status, ...started()]).toEqual(['pending', 'edit']);
    expect((await answer(outcome, { ok })).status).toBe('done');
    expect(started()).toEqual(ran);
  });

  it('ask for their approvals together where their order cannot matter', async () => {
    const script = [calls('find:a', 'find:b', 'pay:a', 'pay:b'), done];
    const { outcome, answer, started } = await play(script, { rules: [findFirst] }, { pay: asks });
    expect(outcome.requests).toHaveLength(2);
    await answer(outcome);
    expect(started().slice(2)).toEqual(['pay:a', 'pay:b']);
  });

  it('are judged again by the arguments that an answer gives', async () => {
    const { outcome, answer, started } = await play(
      [calls('find:a', 'pay:a'), done],
      { rules: [findFirst] },
      { pay: asks },
    );
    const { result } = await answer(outcome, { ok: true, args: { id: 'b' } });
    expect(started()).toEqual(['find:a']);
    expect(result.toolCalls[1].output).toContain('denied: The rule "pay requires find"');
  });

  it('are judged again by the arguments that a hook gives', async () => {
    const hooks = { beforeTool: ({ name }) => (name === 'pay' ? { args: { id: 'a' } } : undefined) };
    const rules = [rule.atMost('pay', 1, { key: 'id' })];
    const { started, events } = await play([calls('pay:b', 'pay:c'), done], { rules, hooks });
    expect(started()).toEqual(['pay:a']);
    expect(events('denial')).toMatchObject([{ name: 'pay', state: 'counting' }]);
  });

  it('do not count if a hook answers for them', async () => {
    const hooks = { beforeTool: ({ args }) => (args.id === 'cached' ? { result: 'ok' } : undefined) };
    const rules = [rule.atMost('pay', 1), rule.requires('deploy', { after: 'test' })];
    const { started } = await play([calls('pay:cached', 'pay:b', 'test:cached', 'deploy'), done], { rules, hooks });
    expect(started()).toEqual(['pay:b']);
  });

  it('each get a result if the run is cancelled while some wait their turn', async () => {
    const cancel = new AbortController();
    const tools = { test: { run: () => (cancel.abort(), never()) } };
    const { run, started } = await world(
      [calls('test', 'deploy')],
      { rules: [release] },
      { tools, options: options() },
    );
    const { cause, result } = await run({ signal: cancel.signal });
    expect([cause, ...started()]).toEqual(['cancelled']);
    expect(toolOutputs(result.messages)[1]).toBe('The call was not run, because the run stopped.');
  });
});

describe('a rule that gates done', () => {
  it('fails the verdict with a reason, before the verifier runs', async () => {
    const verified = [];
    const verify = (result) => (verified.push(result.text), passes());
    const spec = { rules: [rule.beforeDone('test', { after: 'edit' })], completion: { verify, maxAttempts: 2 } };
    const { run, sent } = await world([calls('edit'), reply.text('Early.'), calls('test'), done], spec);
    expect(await run()).toMatchObject({ status: 'done', attempts: 2 });
    expect(verified).toEqual(['Done.']);
    expect(sent(2).messages.at(-1).content).toContain(
      '"test before done" does not let the work end in its state "owed"',
    );
  });

  it.each([
    [undefined, 3],
    [{ maxAttempts: 2 }, 2],
  ])('needs no verifier: %j', async (completion, attempts) => {
    const { run } = await world(Array(attempts).fill(done), { rules: [release], completion });
    expect(await run()).toMatchObject({ status: 'incomplete', cause: 'completion', attempts });
  });

  it('is the only kind that makes the verifier optional', async () => {
    const { run } = await world([], { rules: [findFirst], completion: { maxAttempts: 2 } });
    await expect(run()).rejects.toThrow('spec.completion.verify');
  });
});

describe("a rule's state follows from the log", () => {
  it('so a rule that a deploy adds knows what a paused run has done', async () => {
    const script = [calls('find'), calls('pay'), done];
    const { run, answer, started } = await world(script, {}, { tools: { pay: asks } });
    const deployed = agent('worker', { rules: [rule.never('pay', { after: 'find' })] });
    expect((await answer(await run(), { ok: true }, deployed)).status).toBe('done');
    expect(started()).toEqual(['find']);
  });

  it('so a call that a crash interrupted has started and failed', async () => {
    const [store, began] = [memoryStore(), deferred()];
    const tools = { test: { run: () => (began.resolve(), never()) } };
    const spec = { rules: [rule.atMost('test', 1), rule.requires('deploy', { after: 'test' })] };
    const { worker, options } = await world([calls('test', 'deploy', 'test'), done], spec, {
      tools,
      options: { store },
    });
    void worker.run('go', { ...options, runId: 'r' });
    await began.promise;
    const { result } = await worker.resume('r', options);
    expect(result.toolCalls.slice(1).map(({ output }) => /^denied: The rule "(.*?)"/.exec(output)?.[1])).toEqual([
      'deploy requires test',
      'at most 1 test',
    ]);
  });

  it('with the arguments that the schema made of an interrupted call', async () => {
    const [store, began] = [memoryStore(), deferred()];
    const pay = { inputSchema: z.object({ id: z.string().toLowerCase() }), run: () => (began.resolve(), never()) };
    const spec = { rules: [rule.atMost('pay', 1, { key: 'id' })] };
    const script = [calls('pay:A'), calls('pay:a'), done];
    const { worker, options } = await world(script, spec, { tools: { pay }, options: { store } });
    void worker.run('go', { ...options, runId: 'r' });
    await began.promise;
    const { result } = await worker.resume('r', options);
    expect(result.toolCalls[1].output).toMatch(/^denied/);
  });

  it('so a call in a plain history has started, with no known result', async () => {
    const rules = [rule.atMost('edit', 1), rule.requires('deploy', { after: 'test' })];
    const { run, started } = await world([calls('edit', 'test'), done, calls('edit', 'deploy'), done], { rules });
    await run({ history: (await run()).result.messages });
    expect(started()).toEqual(['edit', 'test']);
  });
});
