import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { postgresStore } from 'loopchart/postgres';
import { reply, storeContract } from 'loopchart/testing';
import pg from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { start } from '../project/process.js';
import { callEach, setUp, tool, toolOutputs } from '../support/loop.js';
import { newDatabase, sql } from '../support/postgres.js';
import { relayTo } from './relay.js';

const entry = (runId, seq, data = `[${seq}]`) => ({ runId, seq, data, agent: 'a', status: 'running' });

function open(source) {
  const store = postgresStore(source);
  onTestFinished(() => store.close());
  return store;
}

async function errorOf(work) {
  try {
    await work();
  } catch (error) {
    return inspect(error, { depth: 9, showHidden: true });
  }
  return 'no error';
}

it.each([
  undefined,
  '',
  { password: 'hunter2' },
  'host=127.0.0.1 password=hunter2',
  'mysql://app:hunter2@127.0.0.1/app',
  'postgres://app:hunter2#x@127.0.0.1/app',
  'postgres://app:12/hunter2@127.0.0.1/app',
  'postgres://app:12?hunter2@127.0.0.1/app',
  'postgres://app:x@y/hunter2@127.0.0.1/app',
])('refuses %j, without repeating it', async (source) => {
  const error = await errorOf(() => postgresStore(source));
  expect(error).toMatch(/^TypeError: postgresStore/);
  expect(error).not.toContain('hunter2');
});

describeWith('postgres', 'postgresStore', (server) => {
  const everything = storeContract(async () => open(await newDatabase(server)), ['loadFrom', 'list', 'search']);
  for (const { name, run } of everything) it(name, run);

  it.each(['read\\ committed', 'serializable'])(
    'makes its tables once when many start at once, under %s',
    async (level) => {
      const url = await newDatabase(server, `-c default_transaction_isolation=${level}`);
      const stores = Array.from({ length: 8 }, () => open(url));
      for (const seq of [0, 1]) {
        const answers = await Promise.all(stores.map((store) => store.append(entry('r', seq))));
        expect(answers.filter(Boolean)).toHaveLength(1);
      }
      expect(await sql(url, 'TABLE loopchart_version')).toEqual([{ version: 1 }]);
    },
  );

  it('refuses newer tables, and writes nothing', async () => {
    const url = await newDatabase(server);
    await open(url).list();
    await sql(url, 'UPDATE loopchart_version SET version = 2');
    await expect(open(url).append(entry('r', 0))).rejects.toThrow(/newer version 2.*upgrade loopchart/);
    expect(await sql(url, 'TABLE loopchart_runs')).toEqual([]);
  });

  it("leaves another program's table alone", async () => {
    const url = await newDatabase(server);
    await sql(url, 'CREATE TABLE loopchart_runs (note text)');
    await expect(open(url).list()).rejects.toThrow('"loopchart_runs" already exists');
    await expect(sql(url, 'TABLE loopchart_version')).rejects.toThrow('does not exist');
  });

  it('serves a role that may not create tables, once they exist', async () => {
    const url = await newDatabase(server);
    const [{ name }] = await sql(url, 'SELECT current_schema() AS name');
    await sql(url, `CREATE ROLE ${name} LOGIN PASSWORD 'hunter2'; GRANT USAGE ON SCHEMA ${name} TO ${name}`);
    const store = open(Object.assign(new URL(url), { username: name, password: 'hunter2' }).href);
    await expect(store.list()).rejects.toThrow('permission denied');
    await open(url).list();
    await sql(url, `GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${name} TO ${name}`);
    expect([await store.append(entry('r', 0)), await store.append(entry('r', 1))]).toEqual([true, true]);
  });

  it('refuses a database whose encoding cannot hold all text', async () => {
    const url = new URL(server);
    url.pathname = `latin_${Date.now()}`;
    await sql(server, `CREATE DATABASE ${url.pathname.slice(1)} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0`);
    await expect(open(url.href).list()).rejects.toThrow(/LATIN1.*use a database in UTF8/);
  });

  it('opens the tables of version 1, and resumes the run in them', async () => {
    const url = await newDatabase(server);
    await sql(url, readFileSync(new URL('../fixtures/checkpoints/postgres-v1.sql', import.meta.url), 'utf8'));
    const store = open(url);
    const [odd, paused] = await store.list();
    expect([odd.runId, await store.load(odd.runId)]).toEqual(['odd\0\ud800\x01', ['"\0\udc00日本"']]);
    expect(paused).toMatchObject({ agent: 'worker', runId: 'paused', status: 'pending' });
    const tools = [tool('pay', () => 'paid', { needsApproval: true })];
    const { loop, sent } = await setUp([reply.text('Paid.')], { tools, options: { store } });
    const { requests } = await loop.resume('paused');
    const outcome = await loop.resume('paused', { answers: [{ id: requests[0].id, ok: true }] });
    expect([outcome.status, toolOutputs(sent(-1).messages)]).toEqual(['done', ['paid']]);
    expect((await store.list())[0]).toMatchObject({ runId: 'paused', status: 'done', createdAt: paused.createdAt });
  });

  it('keeps any text, in ids of any length too', async () => {
    const store = open(await newDatabase(server));
    const long = Array.from({ length: 500 }, () => crypto.randomUUID()).join();
    for (const text of ['', '\0', '\x010000', '\x01', '\udc00\ud800', '😀\ud83d', '\\u0000', long]) {
      await store.append({ ...entry(text, 0, text), agent: text });
      expect(await store.load(text)).toEqual([text]);
      expect(await store.list({ agent: text })).toMatchObject([{ runId: text, agent: text }]);
    }
  });

  it('commits durably where that is not the default, and leaves the default alone', async () => {
    const url = await newDatabase(server, '-c synchronous_commit=off');
    const pool = new pg.Pool({ connectionString: url, max: 1 });
    onTestFinished(() => pool.end());
    await open(pool).list();
    await sql(
      url,
      `CREATE TABLE seen (setting text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
      CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON loopchart_entries INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION note()`,
    );
    await open(pool).append(entry('r', 0));
    const { rows } = await pool.query("SELECT setting, current_setting('synchronous_commit') AS later FROM seen");
    expect(rows).toEqual([{ setting: 'on', later: 'off' }]);
  });

  it('notices that the last entry of a run is gone', async () => {
    const url = await newDatabase(server);
    const store = open(url);
    for (const seq of [0, 1]) await store.append(entry('r', seq));
    await sql(url, 'DELETE FROM loopchart_entries WHERE seq = 1');
    await expect(store.load('r')).rejects.toMatchObject({ code: 'corrupt' });
    await expect(store.loadFrom('r', 1)).rejects.toMatchObject({ code: 'corrupt' });
  });

  it('finishes the calls under way when it is closed, and refuses later ones', async () => {
    const store = open(await newDatabase(server));
    const writes = Array.from({ length: 15 }, (_, at) => store.append(entry(`r${at}`, 0)));
    await store.close();
    expect(await Promise.all(writes)).toEqual(Array(15).fill(true));
    await expect(store.load('r')).rejects.toThrow('is closed');
  });

  it('outlives the error of an idle connection, and leaves a pool that it was given open', async () => {
    const url = await newDatabase(server);
    const pool = new pg.Pool({ connectionString: url });
    onTestFinished(() => pool.end());
    const store = open(pool);
    await store.append(entry('r', 0));
    const { rows } = await pool.query('SELECT pg_backend_pid() AS pid');
    await sql(url, `SELECT pg_terminate_backend(${rows[0].pid})`);
    await vi.waitFor(() => expect(pool.totalCount).toBe(0), 10_000);
    expect(await store.load('r')).toEqual(['[0]']);
    await store.close();
    expect(await open(pool).load('r')).toEqual(['[0]']);
    expect(pool.listenerCount('error')).toBe(1);
  });

  it('keeps the password out of errors, even where the server repeats it', async () => {
    const url = Object.assign(new URL(server), { username: 'hunter%2F2', password: 'hunter%2F2' });
    const error = await errorOf(() => open(url.href).load('r'));
    expect(error).toMatch(/Cannot use the PostgreSQL database: password authentication failed/);
    expect(error).not.toContain('hunter');
  });

  it('works once a database that was down at its first use is up', async () => {
    const relay = await relayTo(await newDatabase(server));
    const store = open(relay.url);
    relay.down();
    await expect(store.load('r')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await relay.up();
    expect(await store.load('r')).toEqual([]);
  });

  it('knows its own append when the reply was lost, and does not claim an equal one of a rival', async () => {
    const relay = await relayTo(await newDatabase(server));
    const store = open(relay.url);
    const lost = vi.fn();
    const answers = [];
    for (const seq of [0, 0, 1, 1]) {
      relay.loseReplyTo('INSERT INTO loopchart_entries', lost);
      answers.push(await store.append(entry('r', seq)));
    }
    expect([answers, lost.mock.calls.length]).toEqual([[true, false, true, false], 4]);
    expect(await store.load('r')).toEqual(['[0]', '[1]']);
  });

  it.each([
    ['before a result is saved', (relay) => relay.down(), /interrupted/],
    ['between the commit of a result and its reply', (relay) => relay.loseReplyTo('receipt', relay.down), /^receipt$/],
  ])('ends the run when the database goes away %s, and resumes it with no call repeated', async (_, fail, result) => {
    const relay = await relayTo(await newDatabase(server));
    const pay = vi.fn(() => (fail(relay), 'receipt'));
    const config = { tools: [tool('pay', pay)], options: { store: open(relay.url) } };
    const { loop, sent } = await setUp([callEach('pay'), reply.text('Paid.')], config);
    expect(await loop.run('go', { runId: 'r' })).toMatchObject({
      status: 'error',
      cause: 'store',
      stoppedBy: expect.stringContaining('Cannot use the PostgreSQL database: connect ECONNREFUSED'),
    });
    await expect(loop.resume('r')).rejects.toThrow('Cannot use the PostgreSQL database');
    await relay.up();
    const { status } = await loop.resume('r');
    expect([status, toolOutputs(sent(-1).messages)]).toEqual(['done', [expect.stringMatching(result)]]);
    expect(pay).toHaveBeenCalledOnce();
  });

  it('runs the example, in two processes that start at once', async () => {
    const env = { DATABASE_URL: await newDatabase(server) };
    const run = () => start(process.execPath, ['--import', 'tsx', 'examples/postgres/main.ts'], env).ended;
    const passed = { code: 0, output: expect.stringContaining('ada/') };
    expect(await Promise.all([run(), run()])).toMatchObject([passed, passed]);
  });
});
