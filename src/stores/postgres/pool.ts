import { unescape } from 'node:querystring';
import pg from 'pg';
import { isRecord } from '../../internal/json.js';
import { scrubFault } from '../../internal/secrets.js';

/** What the store uses of a `Pool` from `pg`. */
export interface PostgresPool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

/** A pool, and what depends on whether it is the store's own. */
export interface OpenPool {
  pool: PostgresPool;
  /** The text without the URL's password. */
  scrub: (text: string) => string;
  end: () => Promise<void>;
}

/** Short enough that a write's three tries end before the run gives up on its store. */
const TIMEOUT_MS = 15_000;

// An 'error' event with no listener ends the process. The pool has already dropped the idle connection that failed.
const ignoreIdleError = (): void => {};

export function openPool(source: PostgresPool | string): OpenPool {
  const opened = typeof source === 'string' ? ownPool(source) : borrowedPool(source);
  // However many stores share a pool, it gets one listener.
  opened.pool.off('error', ignoreIdleError);
  opened.pool.on('error', ignoreIdleError);
  return opened;
}

function borrowedPool(pool: PostgresPool): OpenPool {
  if (!isRecord(pool) || !['query', 'on', 'off'].every((method) => typeof pool[method] === 'function'))
    throw new TypeError(
      `postgresStore takes a Pool from pg or a URL as a string, but was given ${pool === undefined ? 'undefined' : 'neither'}.`,
    );
  return { pool, scrub: (text) => text, end: async () => {} };
}

function ownPool(connectionString: string): OpenPool {
  const passwords = passwordsIn(connectionString);
  const pool = new pg.Pool({
    connectionString,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS,
    allowExitOnIdle: true,
  });
  return {
    pool,
    scrub: (text) => scrubFault(text, passwords),
    end: () => pool.end(),
  };
}

function passwordsIn(text: string): string[] {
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
