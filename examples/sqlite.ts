import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.text('Hello.')]);
const folder = mkdtempSync(join(tmpdir(), 'loopchart-'));

// #region store
const store = sqliteStore(join(folder, 'runs.db'));
await agent('greeter').run('Greet me.', { ...options, store, runId: 'first' });

const [saved] = await store.list(); // { runId: 'first', agent: 'greeter', status: 'done', … }
store.close();
// #endregion

rmSync(folder, { recursive: true });
assert.deepEqual([saved?.runId, saved?.agent, saved?.status], ['first', 'greeter', 'done']);
