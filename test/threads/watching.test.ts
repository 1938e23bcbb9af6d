import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { deferred } from '../support/loop.js';
import { saved, setUp, until, watching } from './support.js';

const textOf = (seen) => seen.map(({ event }) => (event.type === 'text' ? event.text : '')).join('');
const rises = (seen) => seen.every(({ seq }, at) => Number.isSafeInteger(seq) && seq > (seen[at - 1]?.seq ?? 0));

/** A scripted provider that streams "Hello, ", waits, and streams "world.". */
function halting() {
  const { promise, resolve } = deferred();
  const complete = async (_, { onDelta }) => {
    for (const text of ['Hel', 'lo, ']) onDelta({ type: 'text', text });
    await promise;
    onDelta({ type: 'text', text: 'world.' });
    return { message: { role: 'assistant', content: 'Hello, world.' } };
  };
  const provider = { name: 'scripted', complete };
  return { options: { provider, baseUrl: undefined, fetch: undefined, stream: true }, goOn: resolve };
}

it('shows a conversation in order, with no checkpoint or system prompt', async () => {
  const thread = (await setUp()).open();
  const { requests, runId } = await thread.send('pay 5', { id: 'm1' });
  await thread.answer([{ id: requests[0].id, ok: true }]);
  const seen = await saved(thread);
  expect(seen.map(({ event }) => event).filter(({ type }) => type !== 'usage' && type !== 'verdict')).toMatchObject([
    { type: 'run', runId },
    { type: 'message', id: 'm1', prompt: 'pay 5' },
    { type: 'toolCall', name: 'pay', args: { cents: 5 } },
    { type: 'loop.pending', requests },
    { type: 'outcome', outcome: { status: 'pending', requests } },
    { type: 'answer', id: requests[0].id, ok: true },
    { type: 'toolResult', output: 'pay ok' },
    { type: 'text', text: 're: pay ok' },
    { type: 'outcome', outcome: { status: 'done', text: 're: pay ok' } },
  ]);
  expect(JSON.stringify(seen)).not.toMatch(/secret policy|checkpoint/);
});

it.each(['waitFor', 'an inspector'])('shows an answer that reaches the run from %s, once', async (source) => {
  const { open } = await setUp();
  const given = deferred();
  let actor;
  const inspect = ({ actorRef }) => (actor ??= actorRef);
  const thread = open({ inspect, waitFor: () => given.promise });
  const sent = thread.send('pay 5');
  await until(async () => (await thread.state()).requests).toHaveLength(1);
  const [{ id }] = (await thread.state()).requests;
  if (source === 'waitFor') given.resolve({ ok: true });
  // The visualizer sends a page's answer so. The chart ignores the second.
  else for (const ok of [true, false]) actor.send({ type: 'answer', answer: { id, ok } });
  await sent;
  const events = (await saved(open())).map(({ event }) => event);
  expect(events.filter(({ type }) => type === 'answer' || type === 'toolResult')).toMatchObject([
    { type: 'answer', id, ok: true },
    { type: 'toolResult', output: 'pay ok' },
  ]);
});

it("gives exactly the rest in another process, from any number that the worker's process gave", async () => {
  const { open } = await setUp();
  const worker = open();
  const { seen, ofType } = watching(worker);
  await worker.send('look');
  await worker.send('A message that is long enough for several deltas.');
  await until(() => ofType('outcome')).toHaveLength(2);
  expect([rises(seen), ofType('text').length > 4]).toEqual([true, true]);

  const other = open();
  const others = (events) => events.filter(({ event }) => event.type !== 'text');
  for (const [at, { seq }] of seen.entries()) {
    const [rest, expected] = [await saved(other, seq), seen.slice(at + 1)];
    expect([textOf(rest), others(rest)]).toEqual([textOf(expected), others(expected)]);
  }
});

it('re-attaches in the middle of a reply, here and elsewhere, and leaving cancels nothing', async () => {
  const { options, goOn } = halting();
  const { open } = await setUp({ options });
  const worker = open();
  const first = watching(worker);
  const sent = worker.send('Hi.');
  await until(() => textOf(first.seen)).toBe('Hello, ');
  first.leave();
  await first.ended;

  const { seq } = first.seen.at(-2);
  const [here, elsewhere] = [worker, open()].map((thread) => watching(thread, { after: seq }));
  await until(() => textOf(here.seen)).toBe('lo, ');
  goOn();
  expect((await sent).status).toBe('done');
  await until(() => elsewhere.ofType('outcome')).toHaveLength(1);
  expect([textOf(here.seen), textOf(elsewhere.seen)]).toEqual(['lo, world.', 'lo, world.']);
});

it('discards the text that a dead worker streamed, and uses none of its numbers again', async () => {
  const [dying, living] = [halting(), halting()];
  const { open } = await setUp();
  const worker = open(dying.options);
  const { seen } = watching(worker);
  worker.send('Hi.').catch(() => {});
  await until(() => textOf(seen)).toBe('Hello, ');
  worker.link.isDown = true;
  living.goOn();
  await open(living.options).resume();
  const rest = await saved(open(), seen.at(-1).seq);
  expect([rest[0].event.type, textOf(rest), rises([...seen, ...rest])]).toEqual(['discard', 'Hello, world.', true]);
  dying.goOn();
});

it('names a saved event as the latest, though a takeover has skipped numbers', async () => {
  const { open, ran, store } = await setUp();
  open()
    .send('slow')
    .catch(() => {});
  await until(() => ran).toHaveLength(1);
  const { seq } = await open().state();
  const length = (await store.load('ticket')).length;
  const append = (entry) => (entry.seq === length ? store.append(entry) : Promise.reject(new Error('crashed')));
  await open({ store: { append, load: store.load } }).resume();
  expect([(await store.load('ticket')).length, (await open().state()).seq]).toEqual([length + 1, seq]);
});

it('tells where the latest run began, and whether it is under way', async () => {
  const { open, ran, finishSlow } = await setUp();
  expect(await open().state()).toEqual({ status: 'idle', requests: [], queued: [], seq: 0 });
  await open().send('Hi.');
  const { seq } = await open().state();
  const sent = open().send('slow');
  await until(() => ran).toHaveLength(1);
  const { status, run } = await open().state();
  finishSlow();
  expect([status, run]).toEqual(['running', { runId: (await sent).runId, after: seq }]);
  expect((await saved(open(), seq))[0].event).toEqual({ type: 'run', runId: run.runId });
});

it('ends a watch that is waiting, when its reader leaves', async () => {
  const events = (await setUp()).open({ pollMs: 60_000, leaseMs: 600_000 }).watch();
  const next = events.next();
  await new Promise((resolve) => setTimeout(resolve, 10));
  await events.return();
  expect((await next).done).toBe(true);
});

it('gives each reader its own copy', async () => {
  const thread = (await setUp()).open();
  await thread.send('look 1');
  const argsOf = async () => (await saved(thread)).find(({ event }) => event.type === 'toolCall').event.args;
  (await argsOf()).cents = 2;
  (await thread.messages())[0].content = 'changed';
  expect([await argsOf(), (await thread.messages())[0].content]).toEqual([{ cents: 1 }, 'look 1']);
});

it('shows no rejected reply under holdText, live or saved, though the result keeps it', async () => {
  const spec = { completion: { verify: () => ({ ok: false, reason: 'No.' }), maxAttempts: 2 } };
  const { open } = await setUp({
    script: () => reply.text('A false claim.'),
    spec,
    options: { holdText: true, stream: true },
  });
  const thread = open();
  const live = watching(thread);
  const { status, text, result } = await thread.send('Go.');
  await until(() => live.ofType('outcome')).toHaveLength(1);
  expect([status, text, result.text]).toEqual(['incomplete', '', 'A false claim.']);
  expect(JSON.stringify([live.seen, await saved(open())])).not.toContain('claim');
});
