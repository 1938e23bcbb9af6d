export type { PostgresPool } from './pool.js';
export { type PostgresStore, postgresStore } from './postgres-store.js';
