import { someText } from '../../internal/check.js';
import { ResumeError } from '../resume-error.js';
import type { ListableStore, StoredRun } from '../store.js';
import { Connection } from './connection.js';

/** A store in a SQLite file. */
export interface SqliteStore extends ListableStore {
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

    load: (runId) =>
      transaction('DEFERRED', () => {
        const id = escaped(runId);
        const rows = sql('SELECT data FROM entries WHERE run_id = ? ORDER BY seq').all([id]) as { data: string }[];
        // Without its last entries a run would look younger, and repeat calls that it has made.
        if (rows.length === entriesOf(id)) return rows.map(({ data }) => data);
        throw new ResumeError('corrupt', `The stored run "${runId}" is corrupt: some of its entries are missing.`);
      }),

    list: () =>
      transaction('DEFERRED', () => {
        const rows = sql(
          `SELECT run_id AS runId, agent, status, created_at AS createdAt, updated_at AS updatedAt FROM runs
           ORDER BY (SELECT rowid FROM entries WHERE run_id = runs.run_id AND seq = runs.entries - 1) DESC`,
        ).all([]) as StoredRun[];
        return rows.map((row) => ({ ...row, runId: unescaped(row.runId), agent: unescaped(row.agent) }));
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
