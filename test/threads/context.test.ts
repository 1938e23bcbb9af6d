// Whose `context` each piece of a thread's work gets. The model is scripted.
import { chatHandler } from 'loopchart/ai-sdk';
import { describe, expect, it } from 'vitest';
import { deferred } from '../support/loop.js';
import { setUp, until } from './support.js';

const contextsOf = (ran) => ran.map(({ context }) => context);
const steeringIn = (store) => until(async () => (await store.load('ticket')).join()).toContain('"steers"');
const approvalOf = ({ requests: [{ id }] }) => [{ id, ok: true }];

/** A run of Alice's that is inside a call. */
async function midCall(context, options = {}) {
  const parts = await setUp({ options });
  const worker = parts.open();
  const sent = worker.send('slow', { id: 'm1', context }).catch((error) => error);
  await until(() => parts.ran).toHaveLength(1);
  return { ...parts, worker, sent };
}

/** Saves a message whose sender then loses the store. */
async function leave(sender, prompt, options) {
  const { queued } = await sender.state();
  const lost = sender.send(prompt, options).catch((error) => error.code);
  await until(async () => (await sender.state()).queued).toHaveLength(queued.length + 1);
  sender.link.isDown = true;
  expect(await lost).toBe('store');
}

describe.each(['shared', undefined])("where the thread's context is %s", (shared) => {
  const options = { context: shared };
  const impatient = { leaseMs: 100 };

  /** Alice's run, whose process gave up before its first call. */
  async function crashed() {
    const parts = await setUp({ options });
    const append = (entry) =>
      entry.data.includes('tool_calls') ? Promise.reject(new Error('disk full')) : parts.store.append(entry);
    const first = parts.open({ store: { append, load: parts.store.load } });
    expect((await first.send('look', { id: 'm1', context: 'alice' })).cause).toBe('store');
    await until(async () => (await parts.open().state()).status).toBe('stalled');
    return parts;
  }

  it("runs a dead sender's message with that, and not with a later sender's", async () => {
    const { open, ran, finishSlow } = await midCall('carol', options);
    await leave(open(), 'look 1', { context: 'alice' });
    finishSlow();
    await open(impatient).send('look 2', { context: 'bob' });
    expect(contextsOf(ran)).toEqual(['carol', shared, 'bob']);
  });

  it.each([
    ['another sender', (thread) => thread.send('look 2', { context: 'bob' }), [shared, 'bob']],
    ['another sender with the same id', (thread) => thread.send('Hi.', { id: 'm1', context: 'bob' }), [shared]],
    ['its own sender', (thread) => thread.send('look', { id: 'm1', context: 'alice' }), ['alice']],
    ['a plain resume', (thread) => thread.resume(), [shared]],
    ['a resume with a context', (thread) => thread.resume({ context: 'alice' }), ['alice']],
  ])('goes on with a crashed run for %s', async (_, takeOver, contexts) => {
    const { open, ran } = await crashed();
    await takeOver(open());
    expect(contextsOf(ran)).toEqual(contexts);
  });

  it("keeps a resume's context from the messages that wait", async () => {
    const { open, ran } = await midCall('alice', options);
    await leave(open(), 'look', { context: 'bob' });
    await open().resume({ context: 'alice' });
    expect(contextsOf(ran)).toEqual(['alice', shared]);
  });

  it.each([
    ['another sender', { user: 'bob' }, 'here'],
    ['a sender with no context', undefined, 'here'],
    ['a sender that it cannot see', { user: 'alice' }, 'elsewhere'],
  ])('goes on with that once %s steers', async (_, context, where) => {
    const { open, worker, store, ran, finishSlow, sent } = await midCall({ user: 'alice' }, options);
    const steered = (where === 'here' ? worker : open()).send('look', { whenBusy: 'steer', context });
    await steeringIn(store);
    finishSlow();
    expect((await steered).runId).toBe((await sent).runId);
    expect(contextsOf(ran)).toEqual([{ user: 'alice' }, shared]);
  });

  it("goes on with that when a sender's steering brings in another's message", async () => {
    const { worker, store, ran, finishSlow } = await midCall('alice', options);
    const sent = [worker.send('Hi.', { context: 'bob' }), worker.send('look', { whenBusy: 'steer', context: 'alice' })];
    await steeringIn(store);
    finishSlow();
    await Promise.all(sent);
    expect(contextsOf(ran)).toEqual(['alice', shared]);
  });

  it.each(['sent', 'answered'])('does not give a run that was %s to the steerer who takes it over', async (how) => {
    const { open, store, ran, finishSlow } = await setUp({ options });
    let isDead = false;
    const append = (entry) => {
      isDead ||= entry.data.includes('"name":"look"');
      return isDead ? Promise.reject(new Error('crashed')) : store.append(entry);
    };
    const steering = deferred();
    const holding = open({
      store: { append, load: store.load },
      leaseMs: 400,
      hooks: { beforeTool: ({ name }) => (name === 'look' ? undefined : steering.promise) },
    });
    const working =
      how === 'sent'
        ? holding.send('slow', { context: 'alice' })
        : holding.answer(approvalOf(await open().send('pay')), { context: 'alice' });
    await until(async () => (await store.load('ticket')).join()).toContain('"started"');
    const steered = open().send('look', { whenBusy: 'steer', context: 'bob' });
    await steeringIn(store);
    steering.resolve();
    finishSlow();
    await Promise.all([steered, working]);
    expect(contextsOf(ran)).toEqual(['alice', shared]);
  });

  it("goes on after an answer with the answer's context, or else with that", async () => {
    const { open, ran } = await setUp({ options });
    const thread = open();
    await thread.answer(approvalOf(await thread.send('pay', { context: 'alice' })), { context: 'alice' });
    await thread.answer(approvalOf(await thread.send('pay', { context: 'alice' })));
    expect(contextsOf(ran)).toEqual(['alice', shared]);
  });

  it("runs none of the calls that a message refuses, and then has that sender's context", async () => {
    const { open, ran } = await setUp({ options });
    await open().send('pay', { context: 'alice' });
    await open().send('look', { context: 'bob' });
    expect(ran).toEqual([{ name: 'look', cents: 0, context: 'bob' }]);
  });
});

it('keeps the context of a sender who steers their own run, if it can tell that it is the same', async () => {
  const db = new Map();
  const alice = () => ({ user: { name: 'alice', roles: ['clerk'] }, db });
  const knot = () => {
    const context = { self: undefined };
    return Object.assign(context, { self: context });
  };
  for (const [first, second, isKept] of [
    [alice(), alice(), true],
    [alice(), { ...alice(), db: new Map() }, false],
    [knot(), knot(), false],
  ]) {
    const { worker, store, ran, finishSlow } = await midCall(first);
    const steered = worker.send('look', { whenBusy: 'steer', context: second });
    await steeringIn(store);
    finishSlow();
    await steered;
    expect(ran[1].context).toBe(isKept ? first : undefined);
  }
});

it('refuses an option that answer does not have', async () => {
  const { open } = await setUp();
  await expect(open().answer([{ id: 'a', ok: true }], { contex: 1 })).rejects.toThrow(/answerOptions.*contex/);
});

it("gives each of a shared chat's messages and answers the context of its request", async () => {
  const { open, ran } = await setUp();
  const thread = open({ context: 'shared' });
  const handler = chatHandler(() => thread, { contextFor: async (request) => request.headers.get('x-user') });
  async function post(user, message) {
    const headers = { 'content-type': 'application/json', 'x-user': user };
    const body = JSON.stringify({ id: 'c', messages: [message] });
    await (await handler(new Request('http://localhost/api/chat', { method: 'POST', headers, body }))).text();
  }
  const says = (text) => ({ id: text, role: 'user', parts: [{ type: 'text', text }] });
  await post('alice', says('look'));
  await post('bob', says('pay'));
  const approval = { id: (await thread.state()).requests[0].id, approved: true };
  await post('bob', {
    role: 'assistant',
    parts: [{ type: 'tool-pay', state: 'approval-responded', input: {}, approval }],
  });
  expect(contextsOf(ran)).toEqual(['alice', 'bob']);
});
