import { agent, ModelError, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, createMachine, fromPromise, toPromise } from 'xstate';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { play, setUp, tool } from '../support/loop.js';

/** A reply costs 0.1 from `scripted`, and 1 from `dear`. */
const usage = { promptTokens: 60_000, completionTokens: 10_000 };
const prices = { scripted: { input: 1, output: 4 }, dear: { input: 10, output: 40 } };
const call = (name = 'add') => reply.call(name, { a: 1, b: 2 }, { usage });
const DONE = reply.text('Done.', { usage });
const message = { role: 'assistant', content: 'Done.' };
const costOf = ({ result }) => result.usage.cost;
const within = (maxCost) => ({ budget: { maxCost, maxTurns: 50 } });

describe('usage.cost', () => {
  const price = { input: 2, output: 10, cachedInput: 0.5, cacheWrite: 3 };
  const cached = { cachedTokens: 600_000, cacheWriteTokens: 100_000 };

  it.each([
    ['input and output', price, {}, 12],
    ['cached tokens as a part of the prompt', price, cached, 0.6 + 0.3 + 0.3 + 10],
    ['cached tokens at the input price by default', { input: 2, output: 10 }, cached, 12],
    ['reasoning once, where it is in the output', price, { reasoningTokens: 5 }, 12],
    ['reasoning that is in the total alone', price, { totalTokens: 3e6, reasoningTokens: 1e6 }, 22],
    ["the price over a provider's own figure", price, { cost: 99 }, 12],
    ["a provider's own figure where there is no price", undefined, { cost: 99 }, 99],
    ['nothing for a free model', { input: 0, output: 0 }, {}, undefined],
    ['nothing where there is no price', undefined, {}, undefined],
  ])('counts %s', async (_, given, details, cost) => {
    const complete = () => ({ message, usage: { promptTokens: 1e6, completionTokens: 1e6, ...details } });
    // The name is one that every object seems to have.
    const options = {
      provider: { name: 'own', complete },
      model: 'toString',
      prices: given ? { toString: given } : {},
      onWarning() {},
    };
    expect(costOf(await agent('a').run('go', options))).toBe(cost);
  });

  it('counts failed calls and fallbacks, each at its own price, in events and metrics too', async () => {
    const complete = ({ model }) => {
      if (model === 'dear') return { message, usage };
      throw new ModelError('Down.', { status: 503, usage });
    };
    const [metrics, events] = [[], []];
    const options = { provider: { name: 'own', complete }, model: 'scripted', prices, retries: 1, retryBaseMs: 0 };
    const onMetric = (metric) => metrics.push(metric.usage.cost);
    for await (const event of agent('a').stream('go', { ...options, fallbacks: [{ model: 'dear' }], onMetric })) {
      if (event.type === 'usage') events.push(`${event.model} ${event.usage.cost} ${event.total.cost}`);
    }
    expect(events).toEqual(['scripted 0.1 0.1', 'scripted 0.1 0.2', 'dear 1 1.2']);
    expect(metrics).toEqual([0.1, 0.1, 1, 1.2]);
  });

  it("counts a provided actor's replies", async () => {
    const { machine } = await setUp([], { options: { prices } });
    const actors = { callModel: fromPromise(async () => ({ message, usage })) };
    const actor = createActor(machine().provide({ actors }), { input: { prompt: 'go' } });
    expect(costOf(await toPromise(actor.start()))).toBe(0.1);
  });

  it('warns of a model whose calls it will lack', async () => {
    const warnings = [];
    await play([DONE], {
      options: { prices, fallbacks: [{ model: 'new' }], onWarning: (text) => warnings.push(text) },
    });
    expect(warnings).toEqual([expect.stringContaining('no price for the model "new"')]);
  });

  it.each([
    ['its provider', {}, {}, 'own-model'],
    ['its spec, past an option of "inherit"', { model: 'new' }, { model: 'inherit' }, 'new'],
  ])('warns of the model that a loop has from %s', async (_, spec, given, model) => {
    const warnings = [];
    const provider = { name: 'own', model: 'own-model', complete: () => ({ message, usage }) };
    await agent('a', spec).run('go', { provider, prices, onWarning: (text) => warnings.push(text), ...given });
    expect(warnings).toEqual([expect.stringContaining(`no price for the model "${model}"`)]);
  });
});

describe('maxCost', () => {
  it('lets no model call start once it is spent, to the cent', async () => {
    const script = [...Array(10).fill(call()), DONE];
    const { loop } = await setUp(script, { spec: within(1), options: { prices, store: memoryStore() } });
    const outcome = await loop.run('go', { runId: 'r' });
    expect(outcome).toMatchObject({
      cause: 'maxCost',
      turns: 10,
      stoppedBy: 'the run used up maxCost (1), with 1 spent',
    });
    expect(costOf(await loop.resume('r', { retry: true, budget: { maxCost: 2 } }))).toBe(1.1);
  });

  const phase = (model) => createMachine({ id: 'plan', initial: 'a', states: { a: { meta: { model } } } });
  const choosers = [
    ['beforeLLM', (model) => ({ hooks: { beforeLLM: () => ({ model }) } })],
    ["a rule's phase", (model) => ({ rules: [phase(model)] })],
  ] as const;

  it.each(choosers)('goes by the model that %s chooses', async (_, choosing) => {
    const { outcome } = await play([call()], { spec: { ...within(0.5), ...choosing('dear') }, options: { prices } });
    expect([outcome.cause, costOf(outcome)]).toEqual(['maxCost', 1]);
  });

  it.each(choosers)('calls no model without a price that %s chooses', async (_, choosing) => {
    const options = { prices, fallbacks: [{ model: 'dear' }] };
    const { outcome } = await play([], { spec: { ...within(1), ...choosing('new') }, options });
    expect(outcome).toMatchObject({ cause: 'model', error: { code: 'no_price' } });
  });

  it.each([
    ['no prices', {}, { prices: undefined }, 'scripted'],
    ['its model', {}, { model: 'new' }, 'new'],
    ['a fallback', {}, { fallbacks: [{ model: 'new' }] }, 'new'],
    ["a member's member", { team: [agent('b', { team: [agent('c', { model: 'new' })] })] }, {}, 'new'],
  ])('is refused before any call for want of a price: %s', async (_, spec, options, model) => {
    const run = agent('a', { ...within(1), ...spec }).run('go', {
      ...scriptedModel([]).options,
      prices,
      onWarning() {},
      ...options,
    });
    await expect(run).rejects.toThrow(
      `budget.maxCost needs a price for the model "${model}"; add it to options.prices.`,
    );
  });

  it.each([
    [{ maxCost: Number.NaN }, prices, 'spec.budget.maxCost must be a finite number'],
    [{}, { m: { input: 1 } }, 'options.prices["m"].output must be'],
    [{}, { m: { input: 1, output: 1, cached: 1 } }, 'options.prices["m"].cached is not a known field'],
  ])('refuses bad numbers', async (budget, given, text) => {
    await expect(play([], { spec: { budget }, options: { prices: given } })).rejects.toThrow(text);
  });

  it.each(['team', 'asTool'])("bounds a member by %s with what is left of its lead's", async (way) => {
    const delegate =
      way === 'team' ? { name: 'task', args: { agent: 'b', prompt: 'Go.' } } : { name: 'b', args: { prompt: 'Go.' } };
    const { options, requests } = scriptedModel((_, index) =>
      index === 0 ? reply.calls([delegate], { usage }) : call(),
    );
    const member = agent('b', { model: 'dear', uses: { tools: [tool('add', () => 3)] } });
    const spec =
      way === 'team' ? { team: [member] } : { uses: { tools: [member.asTool({ ...options, model: 'dear' })] } };
    const outcome = await agent('a', { ...within(2), ...spec }).run('go', { ...options, prices });
    expect([outcome.cause, costOf(outcome), requests.length]).toEqual(['maxCost', 2.1, 3]);
    expect(outcome.result.toolCalls[0].output).toContain('maxCost (1.9)');
  });

  const tools = [tool('ship', () => 'ok', { needsApproval: true }), tool('add', () => 3)];

  it.each([false, true])('keeps what was spent over a pause and new prices (member: %s)', async (asMember) => {
    const on = (given) =>
      deploy([call('ship'), DONE], { tools, asMember, spec: within(5), options: { prices: given } });
    const paused = await (await on({ scripted: { input: 0, output: 10 } })).run();
    if (!asMember) await expect((await on(undefined)).resume(paused.checkpoint)).rejects.toThrow('needs a price');
    const outcome = await (await on({ scripted: { input: 0, output: 100 } })).resume(
      paused.checkpoint,
      approving(paused),
    );
    expect(costOf(outcome)).toBeCloseTo(1.1, 1);
  });

  it('stops at the same cost after a crash at any write', async () => {
    const on = (store) => deploy(Array(5).fill(call()), { tools, spec: within(0.3), options: { prices, store } });
    const store = memoryStore();
    await (await on(store)).run();
    for (const left of await crashesOf(store)) expect(costOf(await (await on(left)).resume('r'))).toBe(0.3);
  });

  it('may come with a retry alone, though not to a machine that was built without it', async () => {
    const config = { tools: tools.slice(0, 1), options: { prices, store: memoryStore() } };
    const { loop, machine } = await setUp([call('ship'), call('ship')], config);
    const first = await loop.run('go', { runId: 'r' });
    const more = { retry: true, budget: { maxCost: 0.2 } };
    const actor = createActor(machine(), { input: { checkpoint: first.checkpoint, ...more } });
    const refused = toPromise(actor);
    actor.start();
    await expect(refused).rejects.toThrow('built with no budget.maxCost');
    const second = await loop.resume('r', { ...more, ...approving(first) });
    expect((await loop.resume('r', approving(second))).cause).toBe('maxCost');
  });

  it('bounds each run of a thread by itself', async () => {
    const { options } = scriptedModel(() => call());
    const thread = agent('a', { ...within(0.2), uses: { tools } }).thread('t', {
      ...options,
      prices,
      store: memoryStore(),
    });
    expect([costOf(await thread.send('One.')), costOf(await thread.send('Two.'))]).toEqual([0.2, 0.2]);
  });
});
