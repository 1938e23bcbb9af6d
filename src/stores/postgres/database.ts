import type { Pool } from 'pg';
import { messageOf } from '../../internal/fault.js';
import { scrubFault } from '../../internal/secrets.js';
import { openPool, type PostgresPool, passwordsIn } from './pool.js';
import { prepareTables, type Query } from './schema.js';

const TRIES = 3;
/** The SQLSTATEs of a lost connection, a transaction that had to give way, and a server that is stopping. */
const PASSING = /^(08|40|57P)/;

/** The store's way to its tables, which are made or checked at the first use. */
export class Database {
  readonly #pool: PostgresPool;
  readonly #ownsPool: boolean;
  readonly #passwords: string[];
  readonly #underWay = new Set<Promise<unknown>>();
  #prepared: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(source: PostgresPool | string) {
    this.#ownsPool = typeof source === 'string';
    this.#passwords = typeof source === 'string' ? passwordsIn(source) : [];
    this.#pool = openPool(source);
  }

  /** One statement, which it does no harm to repeat. */
  query<Row>(text: string, values: unknown[]): Promise<Row[]> {
    return this.use((query) => query<Row>(text, values));
  }

  /** Does the work, and does it again after a fault that may pass. An earlier try may have been committed. */
  async use<T>(work: (query: Query, isRepeat: boolean) => Promise<T>): Promise<T> {
    if (this.#closed) throw new Error('The PostgreSQL store is closed.');
    const working = this.#try(work, 1);
    this.#underWay.add(working);
    return working.finally(() => this.#underWay.delete(working));
  }

  /** A pool that has ended never answers the queries in its queue, so they go first. */
  close(): Promise<void> {
    const end = (): Promise<void> | undefined => (this.#ownsPool ? (this.#pool as Pool).end() : undefined);
    return (this.#closed ??= Promise.allSettled(this.#underWay).then(end));
  }

  async #try<T>(work: (query: Query, isRepeat: boolean) => Promise<T>, count: number): Promise<T> {
    const query: Query = async <Row>(text: string, values?: unknown[]) =>
      (await this.#pool.query(text, values)).rows as Row[];
    try {
      await this.#prepare(query);
      return await work(query, count > 1);
    } catch (error) {
      const { code, severity } = error as { code?: string; severity?: string };
      // Only what the server itself sends has a severity.
      const mayPass = severity === undefined || PASSING.test(code ?? '');
      if (mayPass && count < TRIES) return this.#try(work, count + 1);
      // Node gives no message when every address of a host refuses. The error is no `cause`, as it may hold the URL.
      const reason = scrubFault((error as Error).message === '' ? String(code) : messageOf(error), this.#passwords);
      throw Object.assign(new Error(`Cannot use the PostgreSQL database: ${reason}`), { code });
    }
  }

  #prepare(query: Query): Promise<void> {
    return (this.#prepared ??= prepareTables(query).catch((error: unknown) => {
      this.#prepared = undefined;
      throw error;
    }));
  }
}
