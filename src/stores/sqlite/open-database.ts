import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';
import { messageOf } from '../../internal/fault.js';

/** "LOOP" in ASCII. It tells our files from other SQLite databases. */
const APPLICATION_ID = 0x4c4f4f50;
const SCHEMA_VERSION = 1;
const BUSY_TIMEOUT_MS = 10_000;

const SCHEMA = `
  CREATE TABLE runs (
    run_id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    status TEXT NOT NULL,
    entries INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
  );
  CREATE TABLE entries (run_id TEXT NOT NULL, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (run_id, seq));
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${SCHEMA_VERSION};
`;

/** Opens a store's database, or makes it. A file that is not ours, or is newer, is refused before any write. */
export function openDatabase(path: string): Database.Database {
  // The driver would take a relative path such as "libsql://host" for a server.
  const file = path === ':memory:' ? path : resolve(path);
  let database: Database.Database | undefined;
  try {
    if (file !== ':memory:') mkdirSync(dirname(file), { recursive: true });
    database = new Database(file);
    prepare(database);
    return database;
  } catch (error) {
    database?.close();
    throw new Error(`Cannot use ${file} as a store: ${messageOf(error)}`, { cause: error });
  }
}

/** Runs the work as one transaction. A writer takes its lock first, so that it never has to give way midway. */
export function atomically<T>(database: Database.Database, mode: 'IMMEDIATE' | 'DEFERRED', work: () => T): T {
  database.exec(`BEGIN ${mode}`);
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    if (database.inTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

function prepare(database: Database.Database): void {
  database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL;`);
  if (!atomically(database, 'DEFERRED', () => isEmpty(database))) return;
  // Another process may be making the same file.
  atomically(database, 'IMMEDIATE', () => isEmpty(database) && database.exec(SCHEMA));
  try {
    database.exec('PRAGMA journal_mode = WAL');
  } catch {
    // The switch does not wait for other processes. Without it, writes are slower and just as safe.
  }
}

/** Whether the database is yet to be made. It throws for one that cannot be used. */
function isEmpty(database: Database.Database): boolean {
  const read = (sql: string): number => (database.prepare(sql).raw().all() as [[number]])[0][0];
  const id = read('PRAGMA application_id');
  if (id === 0 && read('SELECT count(*) FROM sqlite_master') === 0) return true;
  if (id !== APPLICATION_ID) throw new Error("it is another program's database; choose another path.");
  const version = read('PRAGMA user_version');
  if (version <= SCHEMA_VERSION) return false;
  throw new Error(
    `it has the newer version ${version}, and this loopchart reads up to ${SCHEMA_VERSION}; upgrade loopchart.`,
  );
}
