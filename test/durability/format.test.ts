import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLoopMachine, loadCheckpoint, memoryStore } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { describe, expect, it } from 'vitest';
import { createActor } from 'xstate';
import { tempFolder } from '../support/temp.js';
import { bookkeeper } from './bookkeeper.js';
import { release } from './release.js';

// These files are what users have on their disks. They are never written again.
const fixture = (name) => new URL(`../fixtures/checkpoints/${name}`, import.meta.url);
const checkpoint = () => JSON.parse(readFileSync(fixture('v1.json'), 'utf8'));
const outputsOf = ({ result }) => result.toolCalls.map(({ output }) => output);
const ALL_OK = ['build ok', 'lookup ok', 'tag ok', 'deploy ok', 'notify ok'];

async function releaseWithLedger(options?) {
  const starts = [];
  return { starts, ...(await release((event, name) => event === 'start' && starts.push(name), options)) };
}

describe('version 1', () => {
  it('of a checkpoint resumes', async () => {
    const { loop, starts } = await releaseWithLedger();
    const outcome = await loop().resume(checkpoint(), { answers: [{ id: 'pending.0.3.0', ok: true }] });
    expect([outcome.status, outcome.turns, outputsOf(outcome), starts]).toEqual([
      'done',
      4,
      ALL_OK,
      ['deploy', 'notify'],
    ]);
  });

  it('of a database opens, with its pending, crashed and finished runs', async () => {
    const path = join(tempFolder(), 'runs.db');
    copyFileSync(fixture('v1.db'), path);
    const store = sqliteStore(path);
    const { loop, starts } = await releaseWithLedger({ store });
    expect((await store.list()).map(({ runId, status }) => `${runId} ${status}`)).toEqual([
      'finished done',
      'crashed running',
      'pending pending',
    ]);

    expect([outputsOf(await loop().resume('finished')), starts]).toEqual([ALL_OK, []]);
    const crashed = await loop().resume('crashed');
    expect([outputsOf(crashed), starts]).toEqual([
      [expect.stringMatching(/interrupted/), 'lookup ok', 'tag ok'],
      ['lookup', 'tag'],
    ]);
    expect(outputsOf(await loop().resume('pending', { answers: [{ id: 'pending.0.3.0', ok: true }] }))).toEqual(ALL_OK);
  });

  it('of a stored run goes on as version 2 after its old entries, and loads again after each write', async () => {
    const path = join(tempFolder(), 'runs.db');
    copyFileSync(fixture('v1.db'), path);
    const store = sqliteStore(path);
    const old = await store.load('pending');
    const answers = [{ id: 'pending.0.3.0', ok: true }];
    const outcome = await (await releaseWithLedger({ store })).loop().resume('pending', { answers });
    const entries = await store.load('pending');
    expect(entries.slice(0, old.length)).toEqual(old);
    expect(new Set(entries.slice(old.length).map((text) => JSON.parse(text).version))).toEqual(new Set([2]));

    for (let length = old.length + 1; length <= entries.length; length++) {
      const load = async () => entries.slice(0, length);
      expect(await loadCheckpoint({ ...store, load }, 'pending')).toMatchObject({ version: 2, seq: length });
    }
    const { loop, starts } = await releaseWithLedger({ store });
    expect([await loop().resume('pending'), starts]).toEqual([outcome, []]);
  });
});

describe('version 2', () => {
  const stored = () => JSON.parse(readFileSync(fixture('v2.json'), 'utf8'));
  const answers = [{ id: 'pending.0.3.0', ok: true }];

  it('of a checkpoint resumes', async () => {
    const { loop, starts } = await releaseWithLedger();
    const outcome = await loop().resume(stored().checkpoint, { answers });
    expect([outcome.status, outputsOf(outcome), starts]).toEqual(['done', ALL_OK, ['deploy', 'notify']]);
  });

  it('shows its transcript and its spending through an actor that is never started', async () => {
    const { releaser, options, toolkit } = await releaseWithLedger();
    for (const given of [checkpoint(), stored().checkpoint]) {
      const actor = createActor(createLoopMachine(releaser, options, toolkit), { input: { checkpoint: given } });
      const { messages, turns } = actor.getSnapshot().context;
      expect([messages[0].content, turns]).toEqual([checkpoint().messages[0].content, checkpoint().spent.turns]);
    }
  });

  it("of a stored run's entries resumes", async () => {
    const store = { load: async () => stored().entries, append: async () => true };
    const { loop, starts } = await releaseWithLedger({ store });
    const outcome = await loop().resume('pending', { answers });
    expect([outcome.status, outputsOf(outcome), starts]).toEqual(['done', ALL_OK, ['deploy', 'notify']]);
  });
});

// One run that was compacted, steered, cancelled twice, retried under a new budget, and signed off once.
describe('version 2, with its optional fields', () => {
  const stored = () => JSON.parse(readFileSync(fixture('v2-features.json'), 'utf8'));
  const signing = ({ requests }) => ({ answers: requests.map(({ id }) => ({ id, ok: true })) });

  it('takes up a stopped run with its summary, its unread message, its rules and its budget', async () => {
    const { loop, spare, started } = await bookkeeper();
    const { requests, checkpoint } = await loop.resume(stored().stopped, { retry: true });
    const sent = spare.requests[0].body.messages.map(({ content }) => String(content));
    const countOf = (text) => sent.filter((content) => content.includes(text)).length;
    expect(['The old ledgers.', 'Ledger 3', 'Settle the books.'].map(countOf)).toEqual([1, 0, 1]);
    expect([sent.at(-1), started, requests[0].kind]).toEqual(['Be exact.', ['pay'], 'clerk']);
    expect(checkpoint.budget).toEqual({ maxTurns: 9 });
  });

  it('ends on its last sign-off, with its output, its cost and the model that answered', async () => {
    const { loop, spare } = await bookkeeper();
    const outcome = await loop.resume(stored().signingOff, { answers: [{ id: 'books.4.signOff.1', ok: true }] });
    expect(outcome).toMatchObject({
      status: 'done',
      output: { paid: 5 },
      result: { model: 'spare', usage: { cost: 0.9158 } },
    });
    expect(spare.requests).toEqual([]);
  });

  it('goes on from each of its entries, and pays only if it had not begun to', async () => {
    const { entries } = stored();
    const endings = [];
    for (let length = 1; length <= entries.length; length++) {
      const store = memoryStore();
      for (const [seq, data] of entries.slice(0, length).entries()) {
        await store.append({ runId: 'books', seq, data, agent: 'bookkeeper', status: 'running' });
      }
      const { loop, started } = await bookkeeper(store);
      let outcome = await loop.resume('books', { retry: true });
      while (outcome.status === 'pending') outcome = await loop.resume('books', signing(outcome));
      endings.push(`${outcome.cause ?? outcome.status}, paid ${started.filter((name) => name === 'pay').length}`);
    }
    // Entries 0, 4 and 5 have a message that was yet to be screened. Entry 20 starts `pay`, and the next has its result.
    const expected = (_, seq) =>
      [0, 4, 5].includes(seq)
        ? 'inputDenied, paid 0'
        : seq < 20
          ? 'done, paid 1'
          : seq === 20
            ? 'completion, paid 0'
            : 'done, paid 0';
    expect(endings).toEqual(entries.map(expected));
  });
});

it.each([
  ['corrupt', /is corrupt or is none/, () => ({ value: 'pending' })],
  ['corrupt', /checkpoint\.usage must be/, (saved) => ({ ...saved, usage: undefined })],
  ['corrupt', /turns must be/, (saved) => ({ ...saved, spent: { ...saved.spent, turns: -1 } })],
  ['corrupt', /no result for tool call "deploy"/, (saved) => ({ ...saved, calls: saved.calls.slice(0, 3) })],
  ['corrupt', /does not match/, (saved) => ({ ...saved, calls: saved.calls.toReversed() })],
  [
    'corrupt',
    /does not match/,
    (saved) => ({ ...saved, calls: saved.calls.with(3, { ...saved.calls[3], name: 'build' }) }),
  ],
  ['newerVersion', /newer version 3/, (saved) => ({ ...saved, version: 3, more: true })],
  ['otherAgent', /different agent, "other"/, (saved) => ({ ...saved, agent: 'other' })],
])('refuses a checkpoint as %s: %s', async (code, message, damage) => {
  const { loop, model } = await releaseWithLedger();
  const damaged = damage(checkpoint());
  await expect(loop().resume(damaged)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect([damaged, model.requests]).toEqual([damage(checkpoint()), []]);
});

it.each([
  ['corrupt', (entries) => entries.with(1, entries[1].slice(0, 20))],
  ['corrupt', (entries) => entries.toSpliced(1, 1)],
  ['newerVersion', (entries) => entries.with(1, entries[1].replace('"version":2', '"version":3'))],
  ['otherAgent', (entries) => entries.map((text) => text.replaceAll('releaser', 'other'))],
])('refuses a stored run as %s, and writes nothing', async (code, damage) => {
  const sound = memoryStore();
  await (await release(() => {}, { store: sound })).loop().run('Release.', { runId: 'r' });
  const writes = [];
  const store = { load: async () => damage(await sound.load('r')), append: (entry) => writes.push(entry) };
  await expect((await release(() => {}, { store })).loop().resume('r')).rejects.toMatchObject({ code });
  expect(writes).toEqual([]);
});
