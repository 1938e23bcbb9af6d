import { createHash, randomUUID } from 'node:crypto';
import { checkPosition, checkQuery, listed, whole } from '../reading.js';
import type { RunQuery, SearchableStore, StoredRun, StoreEntry } from '../store.js';
import { Database } from './database.js';
import type { PostgresPool } from './pool.js';

/** A store in a PostgreSQL database. */
export interface PostgresStore extends SearchableStore {
  /** Waits for the calls under way, and ends the pool if the store made it. A pool that it was given stays open. */
  close(): Promise<void>;
}

/**
 * A store that processes on many machines may share. It connects, and makes its tables, when it is first used.
 *
 * @example
 * const loop = deployer.loop({ model, store: postgresStore('postgres://app@localhost/app') }, toolkit);
 */
export function postgresStore(poolOrUrl: PostgresPool | string): PostgresStore {
  const database = new Database(poolOrUrl);
  return {
    append: (entry) => append(database, entry),
    load: (runId) => loadFrom(database, runId, 0),
    loadFrom: (runId, seq) => loadFrom(database, runId, seq),
    list: (query) => list(database, query),
    delete: async (runId) =>
      (await database.query('DELETE FROM loopchart_runs WHERE key = $1 RETURNING 1', [keyOf(runId)])).length > 0,
    close: () => database.close(),
  };
}

// PostgreSQL's text holds neither a NUL nor half of a surrogate pair. Each is written as MARK and four hex digits.
// What JSON.stringify writes has none of the three, so it is stored as it is.
const MARK = '\u0001';
const UNFIT = new RegExp(`[\0${MARK}\\p{Surrogate}]`, 'gu');
const MARKED = new RegExp(`${MARK}(.{4})`, 'g');
const escaped = (text: string): string =>
  text.replace(UNFIT, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, '0'));
const unescaped = (text: string): string =>
  text.replace(MARKED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
const keyOf = (runId: string): Buffer => createHash('sha256').update(escaped(runId)).digest();

const START_RUN = `INSERT INTO loopchart_runs (key, entries, status, run_id, agent) VALUES ($1, 1, $5, $6, $7)
  ON CONFLICT (key) DO NOTHING`;
const EXTEND_RUN = `UPDATE loopchart_runs SET entries = entries + 1, status = $5, updated_at = DEFAULT, place = DEFAULT
  WHERE key = $1 AND entries = $2`;
/** A tool starts once its intent is saved, so this commit waits for the disk even where others do not. */
const DURABLY = `CASE current_setting('synchronous_commit')
  WHEN 'off' THEN set_config('synchronous_commit', 'on', true) = 'on' ELSE true END`;

function append(database: Database, { runId, seq, data, agent, status }: StoreEntry): Promise<boolean> {
  const writeId = randomUUID();
  return database.use(async (query, isRepeat) => {
    const write = [keyOf(runId), seq, writeId];
    const added = await query(
      `WITH run AS (${seq === 0 ? START_RUN : EXTEND_RUN} RETURNING key)
       INSERT INTO loopchart_entries SELECT key, $2::integer, $3::uuid, $4::text FROM run WHERE ${DURABLY} RETURNING 1`,
      [...write, escaped(data), status, ...(seq === 0 ? [escaped(runId), escaped(agent)] : [])],
    );
    if (added.length > 0 || !isRepeat) return added.length > 0;
    // An earlier try may have landed and lost its reply. The data cannot tell, since a rival may write the same.
    return (
      (await query('SELECT 1 FROM loopchart_entries WHERE key = $1 AND seq = $2 AND write_id = $3', write)).length > 0
    );
  });
}

async function loadFrom(database: Database, runId: string, seq: number): Promise<string[]> {
  checkPosition(seq);
  const rows = await database.query<{ entries: number; data: string | null }>(
    `SELECT entries, data FROM loopchart_runs run
     LEFT JOIN loopchart_entries entry ON entry.key = run.key AND seq >= $2::bigint WHERE run.key = $1 ORDER BY seq`,
    [keyOf(runId), seq],
  );
  const entries = rows.flatMap(({ data }) => (data === null ? [] : unescaped(data)));
  return whole(runId, entries, Number(rows[0]?.entries ?? 0) - seq);
}

async function list(database: Database, wanted: RunQuery | undefined): Promise<StoredRun[]> {
  const { agent, status, prefix = '', updatedBefore, after, limit } = checkQuery(wanted);
  const rows = await database.query<StoredRun & { place: string }>(
    `SELECT run_id AS "runId", agent, status, place,
       extract(epoch FROM created_at) * 1000 AS "createdAt", extract(epoch FROM updated_at) * 1000 AS "updatedAt"
     FROM loopchart_runs
     WHERE ($1::text IS NULL OR agent = $1) AND ($2::text IS NULL OR status = $2) AND starts_with(run_id, $3)
       AND ($4::numeric IS NULL OR extract(epoch FROM updated_at) * 1000 < $4) AND ($5::bigint IS NULL OR place < $5)
     ORDER BY place DESC LIMIT $6`,
    [agent && escaped(agent), status, escaped(prefix), updatedBefore, after, limit],
  );
  return rows.map(({ place, ...row }) => {
    const times = { createdAt: Number(row.createdAt), updatedAt: Number(row.updatedAt) };
    return listed({ ...row, runId: unescaped(row.runId), agent: unescaped(row.agent), ...times }, place, wanted);
  });
}
