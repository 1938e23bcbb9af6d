import { randomUUID } from 'node:crypto';
import pg from 'pg';

/** Runs SQL on a connection of its own, and gives the rows. */
export async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** A URL under which there are no tables yet. It names a new schema, which is far cheaper than a new database. */
export async function newDatabase(serverUrl, settings = '') {
  const schema = `test_${randomUUID().replaceAll('-', '')}`;
  await sql(serverUrl, `CREATE SCHEMA ${schema}`);
  const url = new URL(serverUrl);
  url.searchParams.set('options', `-c search_path=${schema} ${settings}`);
  url.searchParams.set('application_name', schema);
  return url.href;
}
