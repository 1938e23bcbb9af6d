import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';
import { messageOf } from '../../internal/fault.js';
import { isEmpty, SCHEMA } from './schema.js';

const BUSY_TIMEOUT_MS = 10_000;

type Mode = 'IMMEDIATE' | 'DEFERRED';

/**
 * A store's database. The driver keeps a connection's own file open until its statements are collected, so the file is
 * attached, as `store`, to a connection in memory: detaching releases it at once.
 *
 * The file has a rollback journal, since this SQLite's WAL mode has a race that loses commits between processes.
 * loopchart 0.1 made files in WAL mode. They leave it as soon as no other process has them open, and until then they are
 * attached only for the length of a transaction, so that two waiting processes do not keep each other from it.
 */
export class Connection {
  readonly #database = new Database(':memory:');
  readonly #file: string;
  #isAttached = false;
  #isInWalMode = false;

  /** Opens the file, or makes it. One that is not ours, or is newer, is refused before any write. */
  constructor(path: string) {
    // SQLite would take a relative path such as "file:runs" for a URI.
    this.#file = path === ':memory:' ? path : resolve(path);
    try {
      if (this.#file !== ':memory:') mkdirSync(dirname(this.#file), { recursive: true });
      this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA fullfsync = ON`);
      this.#withFile(() => {});
    } catch (error) {
      this.#database.close();
      throw new Error(`Cannot use ${this.#file} as a store: ${messageOf(error)}`, { cause: error });
    }
  }

  /** A statement, for use inside {@link transaction}. */
  prepare(sql: string): Database.Statement {
    return this.#database.prepare(sql);
  }

  /** Runs the work as one transaction. A writer takes its lock first, so that it never has to give way midway. */
  transaction<T>(mode: Mode, work: () => T): T {
    return this.#withFile(() => this.#atomically(mode, work));
  }

  /** Releases the file, with every commit in the file itself. */
  close(): void {
    try {
      if (this.#isInWalMode) this.#withFile(() => this.#database.exec('PRAGMA store.wal_checkpoint(TRUNCATE)'));
    } finally {
      this.#detach();
      this.#database.close();
    }
  }

  #withFile<T>(work: () => T): T {
    if (!this.#isAttached) this.#attach();
    try {
      return work();
    } finally {
      if (this.#isInWalMode) this.#detach();
    }
  }

  #attach(): void {
    this.prepare('ATTACH ? AS store').run([this.#file]);
    this.#isAttached = true;
    try {
      // EXTRA also syncs the removal of the journal, which is the commit. An automatic checkpoint is one side of the race.
      this.#database.exec('PRAGMA store.synchronous = EXTRA; PRAGMA wal_autocheckpoint = 0');
      if (this.#atomically('DEFERRED', () => isEmpty(this.#database))) {
        // Another process may be making the same file.
        this.#atomically('IMMEDIATE', () => isEmpty(this.#database) && this.#database.exec(SCHEMA));
      }
      this.#isInWalMode = !this.#leaveWalMode();
    } catch (error) {
      this.#detach();
      throw error;
    }
  }

  #detach(): void {
    if (this.#isAttached) this.#database.exec('DETACH store');
    this.#isAttached = false;
  }

  #leaveWalMode(): boolean {
    try {
      this.#database.exec('PRAGMA store.journal_mode = DELETE');
      return true;
    } catch {
      // Another process has the file open, or it is read-only.
      return false;
    }
  }

  // The driver's own `transaction` always rolls back, which hides a fault after which SQLite has done so itself.
  #atomically<T>(mode: Mode, work: () => T): T {
    this.#database.exec(`BEGIN ${mode}`);
    try {
      // A reader takes its lock here: a prepared statement that gives up waiting for one stays active, and pins the file.
      if (mode === 'DEFERRED') this.#database.exec('SELECT count(*) FROM store.sqlite_master');
      const result = work();
      this.#database.exec('COMMIT');
      return result;
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
      throw error;
    }
  }
}
