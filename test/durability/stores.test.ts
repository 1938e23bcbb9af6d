import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { memoryStore } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { storeContract } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { loadFrom } from '../../src/stores/store.js';
import { tempFolder } from '../support/temp.js';

const entry = (runId, seq, status = 'running') => ({ runId, seq, data: `{"n":${seq}}`, agent: 'a', status });
const newFile = () => join(tempFolder(), 'runs.db');

function change(path, sql) {
  const database = new Database(path);
  database.exec(`${sql}; PRAGMA wal_checkpoint(TRUNCATE);`);
  database.close();
}

describe.each([
  ['memoryStore', () => memoryStore()],
  ['sqliteStore', () => sqliteStore(join(tempFolder(), 'not', 'yet', 'runs.db'))],
])('%s', (_, open) => {
  for (const { name, run } of storeContract(open, ['loadFrom', 'list', 'search'])) it(name, run);

  it('lists runs with no cursor when it is given no query', async () => {
    const store = open();
    await store.append(entry('a', 0, 'done'));
    expect(await store.list()).toStrictEqual([
      { runId: 'a', agent: 'a', status: 'done', createdAt: expect.any(Number), updatedAt: expect.any(Number) },
    ]);
  });

  it.each([
    [{ limit: 0 }, /query.limit must be an integer from 1 up/],
    [{ limit: 1e30 }, /query.limit must be/],
    [{ status: 'finished' }, /query.status must be "running" or/],
    [{ after: 'run-7' }, /query.after must be the cursor/],
    [{ updatedBefore: new Date(0) }, /query.updatedBefore must be a number/],
    [{ agents: 'a' }, /query.agents is not a known field; remove it, or use agent/],
  ])('refuses the query %j', (query, message) => expect(open().list(query)).rejects.toThrow(message));

  it('refuses to load from a negative position', () => expect(open().loadFrom('r', -1)).rejects.toThrow(/seq must be/));
});

it('loads from a position in a store of two methods', async () => {
  const { append, load } = memoryStore();
  for (const seq of [0, 1]) await append(entry('r', seq));
  expect(await loadFrom({ append, load }, 'r', 1)).toEqual(['{"n":1}']);
});

describe('sqliteStore', () => {
  it.each([
    ['no database', (path) => writeFileSync(path, 'Dear diary, '.repeat(100)), /not a database/],
    ["another program's", (path) => change(path, 'CREATE TABLE notes (text)'), /another program's database/],
    ['newer', (path) => change(path, 'PRAGMA application_id = 1280266064; PRAGMA user_version = 2'), /newer version 2/],
  ])('refuses a file that is %s, and leaves it alone', (_, make, message) => {
    const path = newFile();
    make(path);
    const before = readFileSync(path);
    expect(() => sqliteStore(path)).toThrow(message);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  it('notices that the last entry of a run is gone', async () => {
    const path = newFile();
    const store = sqliteStore(path);
    for (const seq of [0, 1]) await store.append(entry('r', seq));
    change(path, 'DELETE FROM entries WHERE seq = 1');
    await expect(store.load('r')).rejects.toMatchObject({ code: 'corrupt' });
  });

  it('says so when it is closed', async () => {
    const store = sqliteStore(':memory:');
    store.close();
    await expect(store.load('r')).rejects.toThrow(/is closed/);
  });
});
