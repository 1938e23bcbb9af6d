import { asyncGuardrail, memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { assign, createActor, enqueueActions, fromPromise, setup, toPromise, waitFor } from 'xstate';
import { z } from 'zod';
import { settle } from '../support/clock.js';
import { callEach, never, setUp, tool } from '../support/loop.js';

const throughJson = (actor) => JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));
const script = ({ body }) => (body.messages.length === 1 ? callEach('reserve', 'email', 'refund') : reply.text('"ok"'));

/** A process whose tools write to the ledger, and whose machine is a parent that approves all that it is asked. */
async function boot(ledger, store, spec = {}) {
  const effect = (name, fields) => tool(name, async () => (ledger.push(name), await settle(), name), fields);
  const tools = [effect('reserve'), effect('email'), effect('refund', { needsApproval: true })];
  const loop = (await setUp(script, { spec, tools, options: { store } }))
    .machine()
    .provide({ delays: { retryDelay: 1 } });
  const approve = enqueueActions(({ event, enqueue }) => {
    for (const { id } of event.requests) enqueue.sendTo('agent', { type: 'answer', answer: { id, ok: true } });
  });
  const onDone = { target: 'over', actions: assign(({ event }) => event.output) };
  const working = {
    invoke: { id: 'agent', src: 'loop', input: { prompt: 'go', runId: 'r' }, onDone },
    on: { 'loop.pending': { actions: approve } },
  };
  const states = { working, over: { type: 'final' } };
  return {
    loop,
    parent: setup({ actors: { loop } }).createMachine({
      context: {},
      initial: 'working',
      states,
      output: ({ context }) => context,
    }),
  };
}

/** The parent as it was persisted at each step of the loop, with what had happened by then. */
async function everyStep(store) {
  const [ledger, steps] = [[], []];
  const actor = createActor((await boot(ledger, store)).parent);
  const note = () => steps.push({ snapshot: throughJson(actor), ledger: [...ledger], written: store?.written.length });
  actor.getSnapshot().children.agent.subscribe(({ status }) => status === 'active' && note());
  await toPromise(actor.start());
  expect([ledger, steps.length > 8]).toEqual([['reserve', 'email', 'refund'], true]);
  return steps;
}

function notingStore() {
  const inner = memoryStore();
  const written = [];
  return { written, load: inner.load, append: (entry) => (written.push(entry), inner.append(entry)) };
}

async function finish({ snapshot, ledger }, entries) {
  const store = entries && memoryStore();
  for (const entry of entries ?? []) await store.append(entry);
  const outcome = await toPromise(createActor((await boot(ledger, store)).parent, { snapshot }).start());
  expect([outcome.status, outcome.result.toolCalls.length, ledger]).toEqual(['done', 3, [...new Set(ledger)]]);
  return outcome;
}

describe('a parent that is persisted and restored at any step repeats no side effect', () => {
  it('with no store', async () => {
    for (const step of await everyStep(undefined)) await finish(step);
  });

  it('with a store', async () => {
    const store = notingStore();
    for (const step of await everyStep(store)) await finish(step, store.written.slice(0, step.written));
  });

  it('with a store that has moved on, which wins', async () => {
    const store = notingStore();
    for (const { snapshot } of await everyStep(store)) {
      const ledger = [];
      const { result } = await finish({ snapshot, ledger }, store.written);
      expect([ledger, result.toolCalls.map(({ output }) => output)]).toEqual([[], ['reserve', 'email', 'refund']]);
    }
  });
});

describe.each([
  ['with no store', () => undefined],
  ['with a store', memoryStore],
])('a loop alone, %s', (_, openStore) => {
  async function paused(spec?) {
    const ledger = [];
    const { loop } = await boot(ledger, openStore(), spec);
    const first = createActor(loop, { input: { prompt: 'go', runId: 'r' } }).start();
    await waitFor(first, ({ value }) => value === 'pending');
    return { loop, ledger, snapshot: throughJson(first) };
  }

  it('takes an answer that is sent as soon as it is restored, with the context that it is given', async () => {
    const seen = [];
    const { loop, ledger, snapshot } = await paused({ guardrails: [(_, { context }) => void seen.push(context)] });
    const actor = createActor(loop, { snapshot, input: { context: 'ann' } }).start();
    actor.send({ type: 'answer', answer: { id: 'r.0.2.0', ok: true } });
    expect([(await toPromise(actor)).status, ledger, seen.at(-1)]).toEqual([
      'done',
      ['reserve', 'email', 'refund'],
      'ann',
    ]);
  });

  it('takes a cancel', async () => {
    const { loop, snapshot } = await paused();
    const actor = createActor(loop, { snapshot }).start();
    actor.send({ type: 'cancel' });
    expect((await toPromise(actor)).cause).toBe('cancelled');
  });

  it('goes on from a state that its new code lacks', async () => {
    const [ledger, store] = [[], openStore()];
    const old = await boot(ledger, store, { guardrails: [asyncGuardrail(never)] });
    const first = createActor(old.loop, { input: { prompt: 'go' } }).start();
    await waitFor(first, (snapshot) => snapshot.matches({ running: 'judging' }));
    const actor = createActor((await boot(ledger, store)).loop, { snapshot: throughJson(first) }).start();
    await waitFor(actor, ({ value }) => value === 'pending');
    expect(ledger).toEqual(['reserve', 'email']);
  });

  it('stays idle, and stays finished', async () => {
    const { machine, model } = await setUp([reply.text('"a"')], {
      spec: { output: z.string() },
      options: { store: openStore() },
    });
    const history = [{ role: 'user', content: 'earlier' }];
    const idle = createActor(machine(), {
      snapshot: throughJson(createActor(machine(), { input: { history } })),
    }).start();
    idle.send({ type: 'run', prompt: 'go' });
    const outcome = await toPromise(idle);
    const again = createActor(machine(), { snapshot: throughJson(idle) }).getSnapshot();
    expect([again.status, again.output, model.requests[0].body.messages[1]]).toEqual(['done', outcome, history[0]]);
  });
});

it('keeps provided actors, and says why it cannot restore', async () => {
  const { machine } = await setUp([]);
  const callModel = fromPromise(async () => ({ message: { role: 'assistant', content: 'mine' } }));
  const mine = machine().provide({ actors: { callModel } });
  const snapshot = throughJson(createActor(mine, { input: { prompt: 'go' } }));
  expect((await toPromise(createActor(mine, { snapshot }).start())).text).toBe('mine');

  const foreign = { status: 'active', value: 'pending', context: {}, children: {} };
  expect(createActor(mine, { snapshot: foreign }).getSnapshot().error.message).toMatch(
    /no persisted snapshot of a loop/,
  );
  const store = { append: async () => true, load: () => Promise.reject(new Error('database is down')) };
  const broken = createActor((await setUp([], { options: { store } })).machine(), { snapshot });
  await expect(toPromise(broken.start())).rejects.toThrow('database is down');
});

it('keeps what its error said, through JSON', async () => {
  const store = { append: async () => true, load: () => Promise.reject(new Error('database is down')) };
  const machine = (await setUp([], { options: { store } })).machine();
  const snapshot = throughJson(createActor(machine, { input: { prompt: 'go' } }));
  const unloaded = createActor(machine, { snapshot });
  await toPromise(unloaded.start()).catch(() => {});
  const failed = [unloaded, createActor(machine, { input: { prompt: 7 } }), createActor(machine, { snapshot: {} })];
  for (const actor of failed) {
    const { name, message } = actor.getSnapshot().error;
    const restored = createActor(machine, { snapshot: throughJson(actor) });
    expect(restored.getSnapshot()).toMatchObject({ status: 'error', error: { name, message } });
  }
});
