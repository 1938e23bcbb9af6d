import type { Store } from 'loopchart';

/** The shop's own tables. Parameters are `$1`, `$2` and so on. */
export interface Database {
  query<Row>(sql: string, values?: (string | number)[]): Promise<Row[]>;
}

export interface Shop {
  db: Database;
  /** The threads, which every instance of the server shares. */
  store: Store;
  close(): Promise<void>;
}

/** A made-up shop. Alice has a teapot and a kettle, and Bob a mug. */
const TABLES = [
  'CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, customer TEXT NOT NULL, item TEXT NOT NULL, cents INTEGER NOT NULL)',
  'CREATE TABLE IF NOT EXISTS refunds (order_id TEXT PRIMARY KEY, cents INTEGER NOT NULL)',
  `INSERT INTO orders VALUES ('1042', 'alice', 'teapot', 2400), ('1043', 'alice', 'kettle', 3900), ('2001', 'bob', 'mug', 900)
   ON CONFLICT DO NOTHING`,
];

/** PostgreSQL if there is a URL, and otherwise two SQLite files. */
export function openShop({ url, path }: { url?: string; path: string }): Promise<Shop> {
  return url ? onPostgres(url) : onSqlite(path);
}

async function onPostgres(url: string): Promise<Shop> {
  const [{ default: pg }, { postgresStore }] = await Promise.all([import('pg'), import('loopchart/postgres')]);
  const pool = new pg.Pool({ connectionString: url });
  // Without a listener, an idle connection that breaks would end the process.
  pool.on('error', console.error);
  // The lock lets instances start together.
  await pool.query(['SELECT pg_advisory_xact_lock(1042)', ...TABLES].join(';'));
  const db: Database = { query: async (sql, values) => (await pool.query(sql, values)).rows };
  return { db, store: postgresStore(pool), close: () => pool.end() };
}

async function onSqlite(path: string): Promise<Shop> {
  const [{ default: Sqlite }, { sqliteStore }] = await Promise.all([import('libsql'), import('loopchart/sqlite')]);
  const store = sqliteStore(path);
  const file = new Sqlite(`${path}.shop`);
  file.exec(['PRAGMA busy_timeout = 5000', ...TABLES].join(';'));
  const query = async <Row>(sql: string, values: (string | number)[] = []): Promise<Row[]> =>
    file.prepare(sql.replace(/\$(?=\d)/g, '?')).all(values) as Row[];
  const close = async (): Promise<void> => {
    store.close();
    file.close();
  };
  return { db: { query }, store, close };
}
