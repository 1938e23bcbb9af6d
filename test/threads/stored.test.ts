import { readFileSync } from 'node:fs';
import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { tool } from '../support/loop.js';
import { said, saved, setUp, until } from './support.js';

const FIXTURE = readFileSync(new URL('../fixtures/threads/v1.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n');

async function storeOf(entries) {
  const store = memoryStore();
  for (const [seq, data] of entries.entries()) {
    await store.append({ runId: 'ticket', seq, data, agent: 'support', status: 'running' });
  }
  return store;
}

it('opens a thread of version 1, which has every type of entry, and goes on with it', async () => {
  const { open, ran, model } = await setUp({ store: await storeOf(FIXTURE) });
  const thread = open();
  expect(new Set(FIXTURE.map((text) => JSON.parse(text).type)).size).toBe(8);
  expect(await said(thread)).toEqual(['pay 5', 'slow', 'Stop.', 'look', 'pay 7']);
  const outcomes = (await saved(thread)).flatMap(({ event }) => event.outcome?.status ?? []);
  expect(outcomes).toEqual(['pending', 'done', 'incomplete', 'done', 'pending']);
  expect([(await thread.send('slow', { id: 'm2' })).cause, model.requests]).toEqual(['cancelled', []]);

  const { requests } = await thread.state();
  expect((await thread.answer([{ id: requests[0].id, ok: true }])).text).toBe('re: pay ok');
  expect(ran).toMatchObject([{ name: 'pay', cents: 7 }]);
});

it.each([
  ['a newer version', (entries) => entries.with(3, entries[3].replace('"thread":1', '"thread":2')), /newer version 2/],
  ['a newer run', (entries) => entries.with(2, entries[2].replace('"version":2', '"version":9')), /newer version 9/],
  ['a cut entry', (entries) => entries.with(3, entries[3].slice(0, 40)), /corrupt: entry 3/],
  ['a missing entry', (entries) => entries.toSpliced(3, 1), /corrupt: entry 3/],
  ['an unknown entry', (entries) => entries.with(1, entries[1].replace('lease', 'toString')), /corrupt: entry 1/],
  ['a damaged log', (entries) => entries.map((text) => text.replace('"type":"reply"', '"type":"x"')), /corrupt/],
])('refuses %s, and writes nothing', async (_, damage, message) => {
  const entries = damage(FIXTURE);
  const { open, store } = await setUp({ store: await storeOf(entries) });
  await expect(open().send('Hi.')).rejects.toThrow(message);
  expect(await store.load('ticket')).toEqual(entries);
});

it('stores each result and reply once, and no more for a late message than for an early one', async () => {
  const script = ({ body }) => (body.messages.at(-1).role === 'user' ? reply.call('read', {}) : reply.text('Read it.'));
  const { open, store } = await setUp({ script, tools: [tool('read', () => 'x'.repeat(1000))] });
  const thread = open();
  const sizes = [];
  for (let sent = 0; sent < 30; sent++) {
    await thread.send('Read.');
    sizes.push((await store.load('ticket')).join('').length);
  }
  const text = (await store.load('ticket')).join('');
  expect([text.match(/x{1000}/g).length, text.match(/Read it/g).length]).toEqual([30, 30]);
  expect(text.match(/secret policy/g)).toHaveLength(1);
  expect(sizes[29] - sizes[28]).toBeLessThan(1.1 * (sizes[2] - sizes[1]));
});

it('reads only what is new, also through a thread that is opened for each message', async () => {
  const { support, options, store } = await setUp();
  await support.thread('ticket', options).send('One.');
  const loadFrom = vi.spyOn(store, 'loadFrom');
  await support.thread('ticket', options).send('Two.');
  const loads = await Promise.all(loadFrom.mock.results.map(({ value }) => value));
  expect(Math.max(...loads.map(({ length }) => length))).toBe(1);
});

it('is one row of a listing, with the status of its work', async () => {
  const { open, store, ran, finishSlow } = await setUp();
  const listed = async (status) =>
    expect(await store.list()).toMatchObject([{ runId: 'ticket', agent: 'support', status }]);
  await open().send('pay 5');
  await listed('pending');
  const sent = open().send('slow');
  await until(() => ran).toHaveLength(1);
  await listed('running');
  finishSlow();
  await sent;
  await listed('done');
});

it('is listed as running if an answer came just before its run paused', async () => {
  const { open, store } = await setUp();
  const answerer = open();
  async function append(entry) {
    if (entry.data.includes('"type":"rest"') && !answerer.link.isDown) {
      const { requests } = await answerer.state();
      answerer.answer([{ id: requests[0].id, ok: true }]).catch(() => {});
      await until(async () => (await open().state()).requests).toEqual([]);
      answerer.link.isDown = true;
    }
    return store.append(entry);
  }
  await open({ store: { append, load: store.load } }).send('pay 5');
  expect(await store.list()).toMatchObject([{ status: 'running' }]);
});
