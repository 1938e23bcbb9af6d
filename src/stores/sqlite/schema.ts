import type Database from 'libsql';
import { refuseNewer } from '../checkpoint.js';

/** "LOOP" in ASCII. It tells our files from other SQLite databases. */
const APPLICATION_ID = 0x4c4f4f50;
const SCHEMA_VERSION = 1;

/** Makes the tables, in the database that is attached as `store`. */
export const SCHEMA: string = `
  CREATE TABLE store.runs (
    run_id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    status TEXT NOT NULL,
    entries INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
  );
  CREATE TABLE store.entries (
    run_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
  );
  PRAGMA store.application_id = ${APPLICATION_ID};
  PRAGMA store.user_version = ${SCHEMA_VERSION};
`;

/** Whether the database is yet to be made. It throws for one that cannot be used. */
export function isEmpty(database: Database.Database): boolean {
  const read = (sql: string): number => (database.prepare(sql).raw().all() as [[number]])[0][0];
  const id = read('PRAGMA store.application_id');
  if (id === 0 && read('SELECT count(*) FROM store.sqlite_master') === 0) return true;
  if (id !== APPLICATION_ID) throw new Error("it is another program's database; choose another path.");
  refuseNewer(read('PRAGMA store.user_version'), 'it', SCHEMA_VERSION);
  return false;
}
