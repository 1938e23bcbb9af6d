import { unescape } from 'node:querystring';
import pg from 'pg';
import { isRecord } from '../../internal/json.js';

/** What the store uses of a `Pool` from `pg`. */
export interface PostgresPool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

/** Short enough that a write's three tries end before the run gives up on its store. */
const TIMEOUT_MS = 15_000;

// An 'error' event with no listener ends the process. The pool has already dropped the idle connection that failed.
const ignoreIdleError = (): void => {};

/** The pool that was given, or a new one for a URL. */
export function openPool(source: PostgresPool | string): PostgresPool {
  const timeouts = { connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS };
  const pool: PostgresPool =
    typeof source === 'string' ? new pg.Pool({ connectionString: source, ...timeouts, allowExitOnIdle: true }) : source;
  if (!isRecord(pool) || !['query', 'on', 'off'].every((method) => typeof pool[method] === 'function'))
    throw new TypeError(
      `postgresStore takes a Pool from pg or a URL as a string, but was given ${pool === undefined ? 'undefined' : 'neither'}.`,
    );
  // However many stores share a pool, it gets one listener.
  pool.off('error', ignoreIdleError);
  pool.on('error', ignoreIdleError);
  return pool;
}

/** The forms in which an error may quote a URL's password. It throws for a URL whose password cannot be told apart. */
export function passwordsIn(text: string): string[] {
  // The URL of a Unix socket may have a user and no host.
  const url = URL.parse(text.replace('@/', '@localhost/'));
  // With a bare "/", "?" or "#" in it, parts of a password would be taken for a port and a database, and be reported.
  const isCut = url && [url.pathname, url.hash, ...url.searchParams.keys()].some((part) => part.includes('@'));
  if (!url || isCut || !/^postgres(ql)?:\/\//.test(text))
    throw new TypeError(
      'postgresStore: the URL must have the form postgres://user:password@host:port/database, with any special character in the password percent-encoded.',
    );
  return [url.password, unescape(url.password), url.searchParams.get('password') ?? ''].filter(Boolean);
}
