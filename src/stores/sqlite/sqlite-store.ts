import { someText } from '../../internal/check.js';
import { checkPosition, checkQuery, listed, whole } from '../reading.js';
import type { SearchableStore, StoredRun } from '../store.js';
import { Connection } from './connection.js';

/** A store in a SQLite file. */
export interface SqliteStore extends SearchableStore {
  /** Releases the file, which then holds every run by itself. */
  close(): void;
}

// SQLite's text ends at a NUL, and cannot hold half of a surrogate pair. Ordinary names are stored as they are.
const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
const unescaped = (text: string): string => JSON.parse(`"${text}"`) as string;

/**
 * A store that outlives its process. Processes on one machine may share the file, which is made if it is missing.
 *
 * @example
 * const loop = deployer.loop({ model, store: sqliteStore('runs.db') }, toolkit);
 */
export function sqliteStore(path: string): SqliteStore {
  someText(path, 'sqliteStore: path');
  const database = new Connection(path);
  let isClosed = false;
  const sql = (text: string): ReturnType<typeof database.prepare> => database.prepare(text);
  const entriesOf = (id: string): number =>
    (sql('SELECT entries FROM runs WHERE run_id = ?').all([id]) as { entries: number }[])[0]?.entries ?? 0;
  const transaction = async <T>(mode: 'IMMEDIATE' | 'DEFERRED', work: () => T): Promise<T> => {
    if (isClosed) throw new Error(`The store at ${path} is closed.`);
    return database.transaction(mode, work);
  };
  const loadFrom = (runId: string, seq: number): Promise<string[]> =>
    transaction('DEFERRED', () => {
      checkPosition(seq);
      const id = escaped(runId);
      const rows = sql('SELECT data FROM entries WHERE run_id = ? AND seq >= ? ORDER BY seq').all([id, seq]);
      return whole(
        runId,
        (rows as { data: string }[]).map(({ data }) => data),
        entriesOf(id) - seq,
      );
    });

  return {
    append: ({ runId, seq, data, agent, status }) =>
      transaction('IMMEDIATE', () => {
        const id = escaped(runId);
        const now = Date.now();
        if (entriesOf(id) !== seq) return false;
        sql('INSERT INTO entries VALUES (?, ?, ?)').run([id, seq, data]);
        sql(
          `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (run_id) DO UPDATE
           SET status = excluded.status, entries = excluded.entries, updated_at = excluded.updated_at`,
        ).run([id, escaped(agent), status, seq + 1, now, now]);
        return true;
      }),

    load: (runId) => loadFrom(runId, 0),
    loadFrom,

    list: (query) =>
      transaction('DEFERRED', () => {
        const { agent, status, prefix = '', updatedBefore, after, limit = -1 } = checkQuery(query);
        const values = [agent && escaped(agent), status, escaped(prefix), updatedBefore, after && Number(after), limit];
        const rows = sql(
          `SELECT run_id AS runId, agent, status, created_at AS createdAt, updated_at AS updatedAt,
             coalesce((SELECT rowid FROM entries WHERE run_id = runs.run_id AND seq = runs.entries - 1), 0) AS place
           FROM runs
           WHERE (?1 IS NULL OR agent = ?1) AND (?2 IS NULL OR status = ?2) AND substr(run_id, 1, length(?3)) = ?3
             AND (?4 IS NULL OR updated_at < ?4) AND (?5 IS NULL OR place < ?5)
           ORDER BY place DESC LIMIT ?6`,
        ).all(values.map((value) => value ?? null)) as (StoredRun & { place: number })[];
        return rows.map(({ place, ...row }) =>
          listed({ ...row, runId: unescaped(row.runId), agent: unescaped(row.agent) }, place, query),
        );
      }),

    delete: (runId) =>
      transaction('IMMEDIATE', () => {
        const id = escaped(runId);
        sql('DELETE FROM entries WHERE run_id = ?').run([id]);
        return sql('DELETE FROM runs WHERE run_id = ?').run([id]).changes > 0;
      }),

    close() {
      if (isClosed) return;
      isClosed = true;
      database.close();
    },
  };
}
