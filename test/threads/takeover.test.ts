import { setTimeout as sleep } from 'node:timers/promises';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { toolOutputs } from '../support/loop.js';
import { said, saved, setUp, until, watching } from './support.js';

/** A worker that is inside a call which has not returned. */
async function midCall(options) {
  const parts = await setUp({ options });
  const worker = parts.open();
  const sent = worker.send('slow', { id: 'm1' }).catch((error) => error);
  await until(() => parts.ran).toHaveLength(1);
  return { ...parts, worker, sent };
}

it('leaves a live worker its call for many leases, though the sender has a shorter lease', async () => {
  const { open, sent, finishSlow } = await midCall({ leaseMs: 400 });
  const queued = open({ leaseMs: 20 }).send('Next.');
  await sleep(1300);
  finishSlow();
  expect(toolOutputs((await sent).result.messages)).toEqual(['slow ok']);
  expect((await queued).text).toBe('re: Next.');
});

it("leaves a live worker its call though the sender's clock is an hour ahead", async () => {
  const { open, sent, store, finishSlow } = await midCall({ leaseMs: 800 });
  const anHourAgo = (text) => text.replace(/"at":(\d+)/, (_, at) => `"at":${at - 3_600_000}`);
  const load = async (id) => (await store.load(id)).map(anHourAgo);
  const other = open({ store: { append: (entry) => store.append(entry), load } });
  const again = other.send('slow', { id: 'm1' });
  await sleep(1200);
  finishSlow();
  expect(toolOutputs((await again).result.messages)).toEqual(['slow ok']);
  await sent;
});

it("picks up a dead worker's run and its queue with the next message, and repeats no call", async () => {
  const { open, worker, ran } = await midCall({ leaseMs: 200 });
  worker.send('Second.').catch(() => {});
  await until(async () => (await open().state()).queued).toHaveLength(1);
  worker.link.isDown = true;
  await until(async () => (await open().state()).status).toBe('stalled');

  const outcome = await open().send('Third.', { whenBusy: 'reject' });
  expect([outcome.text, ran.length]).toEqual(['re: Third.', 1]);
  expect(toolOutputs(outcome.result.messages)).toEqual([expect.stringContaining('interrupted')]);
  expect(await said(open())).toEqual(['slow', 'Second.', 'Third.']);
});

it("takes over at once with resume, and the first sender gets the new worker's outcome", async () => {
  const { open, sent, ran, store, finishSlow } = await midCall();
  const outcome = await open().resume();
  expect([outcome.status, await sent, ran.length]).toEqual(['done', outcome, 1]);
  const entries = await store.load('ticket');
  finishSlow();
  await sleep(20);
  expect(await open().resume()).toEqual(outcome);
  expect(await store.load('ticket')).toEqual(entries);
});

it('shows the result that it gives to an interrupted call, once', async () => {
  const { open, store } = await midCall();
  const append = (entry) =>
    entry.data.includes('"changes"') ? Promise.reject(new Error('full')) : store.append(entry);
  await open({ store: { append, load: store.load } }).resume();
  await open().resume();
  const ofCalls = (await saved(open())).map(({ event }) => event).filter(({ type }) => type.startsWith('tool'));
  expect(ofCalls).toMatchObject([
    { type: 'toolCall' },
    { id: ofCalls[0].id, name: 'slow', isError: true, output: expect.stringContaining('its effect is unknown') },
  ]);
});

it('leaves a live worker alone with takeOver: false, and picks up from a dead one', async () => {
  const live = await midCall();
  const resumed = live.open().resume({ takeOver: false });
  await sleep(50);
  live.finishSlow();
  expect((await resumed).text).toBe('re: slow ok');

  const dead = await midCall({ leaseMs: 100 });
  dead.worker.link.isDown = true;
  expect((await dead.open().resume({ takeOver: false })).text).toContain('interrupted');
});

it('aborts the model call of a worker that was taken over', async () => {
  const { open, model } = await setUp({ script: [reply.stall(), reply.text('Hello.')] });
  const sent = open().send('Hi.');
  await until(() => model.requests).toHaveLength(1);
  await open().resume();
  expect([(await sent).text, model.requests[0].signal.aborted]).toEqual(['Hello.', true]);
});

it('cancels the run of a dead worker, with no model call', async () => {
  const { open, worker, model } = await midCall({ leaseMs: 100 });
  worker.link.isDown = true;
  expect([(await open().cancel()).cause, model.requests.length]).toEqual(['cancelled', 1]);
});

it('rides out a store that is away while only the lease needs it', async () => {
  const { worker, sent, finishSlow } = await midCall({ leaseMs: 40 });
  worker.link.isDown = true;
  await sleep(60);
  worker.link.isDown = false;
  finishSlow();
  expect((await sent).text).toBe('re: slow ok');
});

it('says so when the store goes away mid-run, and the same id goes on once it is back', async () => {
  const { worker, sent, ran, finishSlow } = await midCall({ leaseMs: 100 });
  worker.link.isDown = true;
  finishSlow();
  expect(await sent).toMatchObject({ cause: 'store', stoppedBy: expect.stringContaining('connection refused') });
  await expect(worker.send('Hello?')).rejects.toMatchObject({ name: 'ThreadError', code: 'store' });
  worker.link.isDown = false;
  expect((await worker.send('slow', { id: 'm1' })).status).toBe('done');
  expect([ran.length, await said(worker)]).toEqual([1, ['slow']]);
});

it('tells watchers of a write that failed, and frees the thread at once', async () => {
  const { open, store } = await setUp();
  const { ofType } = watching(open());
  const append = (entry) =>
    entry.data.includes('look ok') ? Promise.reject(new Error('disk full')) : store.append(entry);
  expect((await open({ store: { append, load: store.load } }).send('look')).cause).toBe('store');
  await until(() => ofType('interrupted')).toMatchObject([
    { error: { message: expect.stringContaining('disk full') } },
  ]);
  expect((await open().state()).status).toBe('stalled');
  expect((await open().send('Hi.')).text).toBe('re: Hi.');
});

it.each(['before', 'after'])('delivers once and pays at most once, for a crash %s each write', async (when) => {
  let hasCrashed = true;
  let crashAt = 0;
  for (; hasCrashed; crashAt++) {
    const { open, store, ran } = await setUp();
    hasCrashed = false;
    const append = async (entry) => {
      if (entry.seq < crashAt && !hasCrashed) return store.append(entry);
      if (when === 'after' && !hasCrashed) await store.append(entry);
      hasCrashed = true;
      throw new Error('crashed');
    };
    const converse = async (thread) => {
      await thread.send('pay 5', { id: 'm1' });
      const { requests } = await thread.state();
      if (requests.length > 0) await thread.answer([{ id: requests[0].id, ok: true }]);
      return thread.send('look', { id: 'm2' });
    };
    await converse(open({ store: { append, load: store.load } })).catch(() => {});
    await open().resume();
    const outcome = await converse(open());

    expect([outcome.status, await said(open())]).toEqual(['done', ['pay 5', 'look']]);
    const outputs = toolOutputs(outcome.result.messages);
    for (const [index, name] of ['pay', 'look'].entries()) {
      const count = ran.filter((call) => call.name === name).length;
      expect(outputs[index] === `${name} ok` ? [1] : [0, 1]).toContain(count);
      expect(outputs[index]).toMatch(/ ok$|interrupted/);
    }
    const messages = (await saved(open())).filter(({ event }) => event.type === 'message');
    expect(messages.map(({ event }) => event.id)).toEqual(['m1', 'm2']);
  }
  expect(crashAt).toBeGreaterThan(15);
});

it('stops for good when the thread is deleted, and begins afresh under the same id', async () => {
  const { worker, sent, store, finishSlow } = await midCall();
  const { ended } = watching(worker);
  await sleep(10);
  expect(await store.delete('ticket')).toBe(true);
  expect([(await sent).code, await ended]).toEqual(['deleted', undefined]);
  finishSlow();
  await sleep(20);
  expect(await store.list()).toEqual([]);
  await worker.send('New.');
  expect(await said(worker)).toEqual(['New.']);
});
