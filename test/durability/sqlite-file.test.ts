import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { sqliteStore } from 'loopchart/sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Connection } from '../../src/stores/sqlite/connection.js';
import { tempFolder } from '../support/temp.js';

const FIXTURE = join(import.meta.dirname, '../fixtures/checkpoints/v1.db');
const entry = (runId, seq = 0) => ({ runId, seq, data: '{}', agent: 'a', status: 'running' });
const newFile = () => join(realpathSync(tempFolder()), 'runs.db');
const isInWalMode = (path) => readFileSync(path)[18] === 2;
const idsIn = async (store) => new Set((await store.list()).map(({ runId }) => runId));

async function idsInCopyOf(path) {
  const copy = newFile();
  copyFileSync(path, copy);
  const store = sqliteStore(copy);
  return idsIn(store).finally(() => store.close());
}

function descriptorsOn(path) {
  const links = readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  return links.filter((link) => existsSync(link) && readlinkSync(link).startsWith(path));
}

/** Another process, which holds a copy of the fixture in WAL mode and adds a run for each name that it is sent. */
async function walHolder() {
  const path = newFile();
  copyFileSync(FIXTURE, path);
  const script = `const database = new (require('libsql'))(process.argv[1]);
    database.exec('PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL');
    process.on('message', (id) => {
      database.prepare("INSERT INTO entries VALUES (?, 0, '{}')").run([id]);
      database.prepare("INSERT INTO runs VALUES (?, 'a', 'running', 1, 0, 0)").run([id]);
      process.send('added');
    });`;
  const child = spawn(process.execPath, ['-e', script, path], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const add = (id) => child.send(id) && once(child, 'message');
  await add('logged');
  const kill = () => child.kill('SIGKILL') && once(child, 'exit');
  return { path, add, kill, ids: [...(await idsInCopyOf(FIXTURE)), 'logged'] };
}

describe("a store's file", () => {
  it('holds every run by itself, open or closed', async () => {
    const path = newFile();
    const store = sqliteStore(path);
    await store.append(entry('r'));
    expect(await idsInCopyOf(path)).toEqual(new Set(['r']));
    store.close();
    expect([readdirSync(dirname(path)), isInWalMode(path)]).toEqual([['runs.db'], false]);
  });

  it.runIf(process.platform === 'linux')('is released by a close, and by a refusal', async () => {
    const path = newFile();
    const store = sqliteStore(path);
    await store.append(entry('r'));
    await store.load('r');
    expect(descriptorsOn(path)).toHaveLength(1);
    store.close();
    expect(descriptorsOn(path)).toEqual([]);
    writeFileSync(path, 'Dear diary, '.repeat(100));
    expect(() => sqliteStore(path)).toThrow(/not a database/);
    expect(descriptorsOn(path)).toEqual([]);
  });

  it('is released after a read that gave up waiting for a lock', () => {
    const path = newFile();
    const [reader, writer] = [new Connection(path), new Connection(path)];
    reader.prepare('PRAGMA busy_timeout = 0').all([]);
    writer.prepare('BEGIN EXCLUSIVE').run([]);
    const read = () => reader.transaction('DEFERRED', () => reader.prepare('SELECT * FROM runs').all([]));
    expect(read).toThrow(/locked/);
    writer.prepare('COMMIT').run([]);
    expect(read()).toEqual([]);
    reader.close();
    writer.close();
  });

  it('gives each place in a run to one of several processes', async () => {
    const path = newFile();
    const script = `import { sqliteStore } from 'loopchart/sqlite';
      const store = sqliteStore(process.argv[1]);
      let won = 0;
      for (let tries = 0; tries < 30; tries++) {
        const { length: seq } = await store.load('r');
        if (await store.append({ runId: 'r', seq, data: '{}', agent: 'a', status: 'running' })) won++;
      }
      store.close();
      console.log(won);`;
    const write = () =>
      promisify(execFile)(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, path]);
    const wins = (await Promise.all([write(), write(), write()])).map(({ stdout }) => Number(stdout));
    const store = sqliteStore(path);
    expect(await store.load('r')).toHaveLength(wins[0] + wins[1] + wins[2]);
    store.close();
  });
});

describe('a file in WAL mode', () => {
  it('opens with the runs in a leftover log, and leaves that mode', async () => {
    const { path, kill, ids } = await walHolder();
    await kill();
    expect(await idsInCopyOf(path)).not.toContain('logged');
    sqliteStore(path).close();
    expect(await idsInCopyOf(path)).toEqual(new Set(ids));
    expect([readdirSync(dirname(path)), isInWalMode(path)]).toEqual([['runs.db'], false]);
  });

  it('is shared with a process that has it open, and is whole after a close', async () => {
    const { path, add, ids } = await walHolder();
    const store = sqliteStore(path);
    await store.append(entry('ours'));
    await add('theirs');
    const all = new Set([...ids, 'ours', 'theirs']);
    expect(await idsIn(store)).toEqual(all);
    store.close();
    expect([await idsInCopyOf(path), isInWalMode(path)]).toEqual([all, true]);
  });

  it('leaves that mode once the other process has gone, though two stores are open', async () => {
    const { path, kill, ids } = await walHolder();
    const stores = [sqliteStore(path), sqliteStore(path)];
    await kill();
    for (const [seq, store] of stores.entries()) expect(await store.append(entry('ours', seq))).toBe(true);
    for (const store of stores) store.close();
    expect([await idsInCopyOf(path), isInWalMode(path)]).toEqual([new Set([...ids, 'ours']), false]);
  });
});
