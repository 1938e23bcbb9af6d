import { AsyncLocalStorage } from 'node:async_hooks';
import { agent, asyncGuardrail, createToolkit, guardedHooks, guardrailFor, memoryStore, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { advance, simulateClock } from '../support/clock.js';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callAdd, callEach, never, passes, play, setUp, throwing, tool, toolOutputs } from '../support/loop.js';

const refunding = (fields = {}) => {
  const paid = [];
  const inputSchema = z.object({ cents: z.number().int().max(9000), note: z.string().default('none') });
  return {
    paid,
    refund: tool('refund', (args) => (paid.push(args), 'paid'), { inputSchema, needsApproval: true, ...fields }),
  };
};
const callRefund = (cents) => reply.call('refund', { cents });
const answering = ({ requests: [{ id }] }, more) => ({ answers: [{ id, ok: true, ...more }] });

describe('a soul that fails', () => {
  const soul = ({ context }) => `Serve ${context.user}.`;
  const failure = {
    status: 'error',
    cause: 'hook',
    stoppedBy: expect.stringMatching(/^the soul hook failed: .*'user'/),
  };

  it('ends the run before any model call, and no resume goes on without it', async () => {
    const model = scriptedModel([]);
    const [clerk, options] = [agent('clerk', { soul }), { ...model.options, store: memoryStore() }];
    expect(await clerk.run('go', model.options)).toMatchObject(failure);
    expect(await clerk.run('go', { ...options, runId: 'r' })).toMatchObject(failure);
    expect(await clerk.resume('r', { ...options, retry: true, context: { user: 'ann' } })).toMatchObject(failure);
    expect(model.requests).toEqual([]);
  });

  it('ends a fork', async () => {
    const [clerk, { options }] = [agent('clerk', { soul }), scriptedModel([reply.text('a')])];
    const store = memoryStore();
    await clerk.run('go', { ...options, store, runId: 'r', context: { user: 'ann' } });
    expect(await clerk.fork('r', { ...options, store, turn: 0 })).toMatchObject(failure);
  });

  it('says so if it gives no text, and keeps a key out of its fault', async () => {
    const options = { ...scriptedModel([]).options, apiKey: 'sk-marker-0123456789abcdef' };
    const stopOf = async (soul) => (await agent('clerk', { soul }).run('go', options)).stoppedBy;
    expect(await stopOf(() => 7)).toMatch(/soul hook failed: What spec.soul returns must be a string/);
    expect(await stopOf(throwing(new Error(options.apiKey)))).toMatch(/^the soul hook failed: (?!.*marker)/);
  });

  it("in a member ends the lead's run too, as a member's hook does", async () => {
    const { options } = scriptedModel([reply.call('task', { agent: 'm', prompt: 'p' })]);
    const outcome = await agent('lead', { team: [agent('m', { soul })] }).run('go', options);
    expect(outcome).toMatchObject({ ...failure, stoppedBy: expect.stringMatching(/soul hook failed.*'user'/) });
  });
});

describe('context', () => {
  it('reaches every callback, and nothing that is stored, inspected or sent', async () => {
    const context = { user: 'marker-of-ann' };
    const seen = new Set();
    const note = (who, run) => {
      if (run.context === context) seen.add(who);
    };
    const hook =
      (name) =>
      ({ run }) =>
        note(name, run);
    const spec = {
      soul: (run) => (note('soul', run), 'Help.'),
      inputGuardrails: [(_, run) => note('input', run)],
      guardrails: [(_, run) => note('guardrail', run), asyncGuardrail(async (_, run) => note('async', run))],
      hooks: Object.fromEntries(['beforeLLM', 'afterLLM', 'beforeTool', 'afterTool'].map((name) => [name, hook(name)])),
      completion: { verify: (_, { run }) => (note('verifier', run), passes()), maxAttempts: 1 },
    };
    const tools = [tool('t', (_, { run }) => note('tool', run), { needsApproval: (_, run) => note('approval', run) })];
    const [store, inspected] = [memoryStore(), []];
    const inspect = ({ event, snapshot }) => inspected.push(event, snapshot?.context);
    const options = { store, inspect, context: 'further away' };
    const { loop, model } = await setUp([callEach('t'), reply.text('a')], { spec, tools, options });
    const outcome = await loop.run('go', { runId: 'r', context });
    expect([outcome.status, seen.size]).toEqual(['done', 11]);
    expect(JSON.stringify([outcome, await store.load('r'), inspected, model.requests])).not.toContain('marker');
  });

  it.each([
    [undefined, 'ann'],
    ['bob', 'bob'],
  ])("of asTool, if it is %s, is %s in a member's run and in a separate one", async (context, expected) => {
    const users = [];
    const spec = { soul: (run) => (users.push(run.context), 'Help.') };
    const helper = agent('helper', spec).asTool({ ...scriptedModel(() => reply.text('a')).options, context });
    const separate = tool('separate', (_, ctx) => helper.run({ prompt: 'p' }, ctx));
    const script = [reply.call('helper', { prompt: 'p' }), callEach('separate'), reply.text('ok')];
    await play(script, { tools: [helper, separate], options: { context: 'ann' } });
    expect(users).toEqual([expected, expected]);
  });

  it('is supplied again by a resume, and members inherit it', async () => {
    const users = [];
    const { refund } = refunding({ run: (_, { run }) => users.push(run.context) });
    const script = [
      reply.call('task', { agent: 'm', prompt: 'p' }),
      callRefund(5),
      reply.text('m'),
      reply.text('lead'),
    ];
    const options = { ...scriptedModel(script).options, toolkit: await createToolkit({ extraTools: [refund] }) };
    const lead = agent('lead', { team: [agent('m')] });
    const paused = await lead.run('go', { ...options, context: 'ann' });
    await lead.resume(paused.checkpoint, { ...options, ...answering(paused), context: 'bob' });
    expect(users).toEqual(['bob']);
  });
});

it('shows finished calls across a pause, in a copy', async () => {
  const { refund, paid } = refunding();
  const afterAdding = guardrailFor(refund, (_, { calls }) => (calls.pop()?.output === '3' ? 'allow' : 'add first'));
  const script = [callRefund(1), callAdd(), callRefund(2), reply.text('a')];
  const { loop, outcome } = await play(script, { tools: [refund], spec: { guardrails: [afterAdding] } });
  const { result } = await loop.resume(JSON.parse(JSON.stringify(outcome.checkpoint)), answering(outcome));
  expect([toolOutputs(result.messages), paid.length]).toEqual([['denied: add first', '3', 'paid'], 1]);
});

describe('asyncGuardrail', () => {
  it('keeps its place in the order, is asked once a call, and comes before an approval', async () => {
    const asked = [];
    const judge =
      (name, denies) =>
      ({ args }) => (asked.push(`${name} ${args.cents}`), args.cents === denies ? name : 'allow');
    const waiting = (sync) =>
      asyncGuardrail(async function slow(call) {
        return sync(call);
      });
    const guardrails = [judge('a', 1), waiting(judge('b', 2)), judge('c', 3), waiting(judge('d', 0))];
    const calls = [1, 2, 3, 4].map((cents) => ({ name: 'refund', args: { cents } }));
    const { loop } = await setUp([reply.calls(calls)], { tools: [refunding().refund], spec: { guardrails } });
    const events = [];
    for await (const event of loop.stream('go')) events.push(event);
    expect(asked.join()).toBe('a 1,a 2,b 2,a 3,b 3,c 3,a 4,b 4,c 4,d 4');
    expect(events.filter(({ type }) => type === 'denial').map(({ guardrail }) => guardrail)).toEqual([
      'guardrail 1',
      'slow',
      'guardrail 3',
    ]);
    expect(events.at(-1).outcome.requests).toMatchObject([{ call: { args: { cents: 4 } } }]);
  });

  it.each([() => Promise.reject(new Error('down')), async () => true, throwing('x')])(
    'fails closed: %#',
    async (judge) => {
      const guardrails = [asyncGuardrail(judge)];
      const { added, outcome } = await play([callAdd(), reply.text('a')], { spec: { guardrails } });
      expect([added, outcome.result.toolCalls[0].output]).toEqual([[], expect.stringMatching(/^denied/)]);
      expect((await guardedHooks(guardrails).beforeTool({ name: 'add', args: {} })).result.isError).toBe(true);
    },
  );

  it('does not outlast a deadline', async () => {
    const { outcome } = await play([callAdd()], {
      spec: { guardrails: [asyncGuardrail(never)] },
      options: { timeoutMs: 300 },
    });
    expect(outcome.cause).toBe('timeout');
  });
});

it.each([async () => 'off topic', throwing(new Error('off topic'))])(
  'ends at a denied input, which is not kept: %#',
  async (guardrail) => {
    const store = memoryStore();
    const { loop } = await setUp([], { spec: { inputGuardrails: [() => 'allow', guardrail] }, options: { store } });
    const outcome = await loop.run('my card number', { runId: 'r' });
    expect(outcome).toMatchObject({
      status: 'incomplete',
      cause: 'inputDenied',
      stoppedBy: expect.stringMatching(/off topic/),
    });
    expect(JSON.stringify([outcome, await store.load('r')])).not.toContain('card');
    expect(await loop.resume('r')).toEqual(outcome);
  },
);

describe("an answer's args", () => {
  const needsApproval = ({ cents }) => ({ prompt: `Refund ${cents}?` });

  it('replace the arguments with no second approval, and the model is told', async () => {
    const { refund, paid } = refunding({ needsApproval });
    const { loop, outcome, sent } = await play([callRefund(500), reply.text('a')], {
      tools: [refund],
      options: { store: memoryStore() },
    });
    expect(outcome.requests[0].prompt).toBe('Refund 500?');
    const { result } = await loop.resume(outcome.runId, answering(outcome, { args: { cents: 200 } }));
    expect([paid, result.toolCalls[0].args]).toEqual([[{ cents: 200, note: 'none' }], paid[0]]);
    expect(sent(1).messages.at(-1).content).toMatch(/^paid\n.*changed.*\{"cents":200\}/);
  });

  it('are told to the model after a crash at any write', async () => {
    const [store, { refund }] = [memoryStore(), refunding()];
    const options = { store, waitFor: () => ({ ok: true, args: { cents: 200 } }) };
    const { run, resume } = await deploy([callRefund(500), reply.text('a')], { tools: [refund], options });
    await run();
    const told = [];
    for (const left of await crashesOf(store))
      told.push((await resume('r', { store: left })).result.toolCalls[0].output);
    expect(told).toContainEqual(expect.stringMatching(/interrupted/));
    for (const output of told) expect(output).toMatch(/changed.*\{"cents":200\}/);
  });

  it("leave a member's request its expiry if they are invalid", async () => {
    simulateClock(0);
    const { refund, paid } = refunding({ needsApproval: () => ({ prompt: 'Pay?', expiresAt: 500 }) });
    const { run, resume } = await deploy([callRefund(500), reply.text('a')], { tools: [refund], asMember: true });
    const { checkpoint, requests } = await run();
    const again = await resume(checkpoint, { answers: [{ id: requests[0].id, ok: true, args: { cents: 'all' } }] });
    expect(again.requests).toEqual([{ ...requests[0], problem: expect.any(String) }]);
    await advance(500);
    expect([(await resume(again.checkpoint, approving(again))).status, paid]).toEqual(['done', []]);
  });

  it.each([
    ['keeps', (cents) => Math.min(cents, 150), 150],
    ['does not keep', (cents) => cents + 1, 201],
  ])('outlast a new schema that %s its own values', async (_, change, cents) => {
    const given = z.object({ cents: z.number() });
    const changed = z.object({ cents: z.number().transform(change) });
    const hooks = { beforeTool: () => pending({ kind: 'login', prompt: 'Sign in.' }) };
    const on = (refund) => deploy([callRefund(500), reply.text('a')], { tools: [refund], spec: { hooks } });
    const before = await on(refunding({ inputSchema: given }).refund);
    const { checkpoint, requests } = await before.run();
    let outcome = await before.resume(checkpoint, {
      answers: [{ id: requests[0].id, ok: true, args: { cents: 200 } }],
    });
    const { refund, paid } = refunding({ inputSchema: changed });
    const after = await on(refund);
    while (outcome.status === 'pending') outcome = await after.resume(outcome.checkpoint, approving(outcome));
    expect(paid).toEqual([{ cents }]);
    expect(after.sent().at(-1).content).toMatch(/^paid\n.*changed.*\{"cents":200\}/);
  });

  it('count for a member if they came in time, though it gets them late', async () => {
    simulateClock(0);
    const { refund, paid } = refunding({ needsApproval: () => ({ prompt: 'Pay?', expiresAt: 500 }) });
    const { run, resume } = await deploy([callRefund(500), reply.text('a')], { tools: [refund], asMember: true });
    const { checkpoint, requests } = await run();
    const store = memoryStore();
    const slow = { load: (id) => store.load(id), append: (entry) => advance(500).then(() => store.append(entry)) };
    await resume(checkpoint, { store: slow, answers: [{ id: requests[0].id, ok: true, args: { cents: 200 } }] });
    expect(paid).toMatchObject([{ cents: 200 }]);
  });

  it('are vetted again', async () => {
    const { refund, paid } = refunding();
    const guardrails = [guardrailFor(refund, ({ cents }) => (cents > 600 ? 'too much' : 'allow'))];
    const { loop, outcome } = await play([callRefund(500), reply.text('a')], { tools: [refund], spec: { guardrails } });
    const { result } = await loop.resume(outcome.checkpoint, answering(outcome, { args: { cents: 700 } }));
    expect([paid, result.toolCalls[0].output]).toEqual([[], expect.stringMatching(/^denied: too much/)]);
  });

  it('that are invalid are refused, and the request stays open', async () => {
    const { refund, paid } = refunding();
    const { loop, outcome } = await play([callRefund(500), reply.text('a')], {
      tools: [refund],
      options: { store: memoryStore() },
    });
    const refusal = loop.resume(outcome.runId, answering(outcome, { args: { cents: 9001 } }));
    await expect(refusal).rejects.toMatchObject({ code: 'invalidArgs', message: expect.stringMatching(/cents/) });
    await loop.resume(outcome.runId, answering(outcome));
    expect(paid).toMatchObject([{ cents: 500 }]);
  });

  it("that are invalid leave a member's request open", async () => {
    const { refund, paid } = refunding();
    const script = [
      reply.call('task', { agent: 'm', prompt: 'p' }),
      callRefund(5),
      reply.text('m'),
      reply.text('lead'),
    ];
    const options = { ...scriptedModel(script).options, toolkit: await createToolkit({ extraTools: [refund] }) };
    const lead = agent('lead', { team: [agent('m')] });
    const edit = (paused, cents) =>
      lead.resume(paused.checkpoint, { ...options, ...answering(paused, { args: { cents } }) });
    const again = await edit(await lead.run('go', options), 'one');
    expect(again.requests).toMatchObject([{ agent: 'm', problem: expect.stringMatching(/cents/) }]);
    expect([(await edit(again, 3)).status, paid]).toMatchObject(['done', [{ cents: 3 }]]);
  });

  it('that are invalid have waitFor asked again, with the problem', async () => {
    const { refund, paid } = refunding();
    const waitFor = ({ problem }) => ({ ok: true, args: { cents: /cents/.test(problem) ? 7 : 9001 } });
    await play([callRefund(500), reply.text('a')], { tools: [refund], options: { waitFor } });
    expect(paid).toMatchObject([{ cents: 7 }]);
  });
});

it.each([
  ['openai', { type: 'function', function: { name: 'question' } }, 'required'],
  ['responses', { type: 'function', name: 'question' }, 'required'],
  ['anthropic', { type: 'tool', name: 'question' }, { type: 'any' }],
])("sends beforeLLM's model and tool choice in the style %s", async (style, named, required) => {
  const { options, requests } = scriptedModel(() => reply.text('a'));
  for (const toolChoice of [{ name: 'question' }, 'required']) {
    await agent('a', { hooks: { beforeLLM: () => ({ model: 'small', toolChoice }) } }).run('go', { ...options, style });
  }
  expect(requests.map(({ body }) => [body.model, body.tool_choice])).toEqual([
    ['small', named],
    ['small', required],
  ]);
});

it('streams in the async context in which the stream was made', async () => {
  const storage = new AsyncLocalStorage();
  const toolkit = await createToolkit({ extraTools: [tool('who', () => storage.getStore())] });
  const { options } = scriptedModel([callEach('who'), reply.text('a')]);
  const events = storage.run('maker', () => agent('a').stream('go', { ...options, toolkit }));
  const outputs = [];
  await storage.run('reader', async () => {
    for await (const event of events) if (event.type === 'toolResult') outputs.push(event.output);
  });
  expect(outputs).toEqual(['maker']);
});
