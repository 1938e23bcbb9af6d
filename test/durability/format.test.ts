import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadCheckpoint, memoryStore } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { describe, expect, it } from 'vitest';
import { tempFolder } from '../support/temp.js';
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

  it("of a stored run's entries resumes", async () => {
    const store = { load: async () => stored().entries, append: async () => true };
    const { loop, starts } = await releaseWithLedger({ store });
    const outcome = await loop().resume('pending', { answers });
    expect([outcome.status, outputsOf(outcome), starts]).toEqual(['done', ALL_OK, ['deploy', 'notify']]);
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
