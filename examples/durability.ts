// A run that survives a crash. This file starts itself as a second process, which is killed in the middle of a tool.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { agent, defineTool } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { reply, scriptedModel } from 'loopchart/testing';

const isFirstProcess = process.argv[2] !== undefined;
const folder = process.argv[2] ?? mkdtempSync(join(tmpdir(), 'loopchart-durability-'));
const effects = join(folder, 'effects.txt');

// A scripted model, so that this file runs offline.
const { options } = scriptedModel(
  isFirstProcess ? [reply.call('charge'), reply.call('ship')] : [reply.text('The order is paid and shipped.')],
);

function chargeCard(): string {
  appendFileSync(effects, 'charged\n');
  return 'Charged.';
}

function markShipped(): string {
  if (isFirstProcess) process.kill(process.pid, 'SIGKILL');
  appendFileSync(effects, 'shipped\n');
  return 'Shipped.';
}

// #region agent
const charge = defineTool({ name: 'charge', description: 'Charges the card.', run: chargeCard });
const ship = defineTool({ name: 'ship', description: 'Marks the order shipped.', idempotent: true, run: markShipped });
const clerk = agent('clerk', { uses: { tools: [charge, ship] } });

const store = sqliteStore(join(folder, 'runs.db'));
// #endregion

if (isFirstProcess) {
  // #region run
  await clerk.run('Charge for order 1042, and ship it.', { ...options, store, runId: 'order-1042' });
  // #endregion
} else {
  spawnSync(process.execPath, [...process.execArgv, fileURLToPath(import.meta.url), folder], { stdio: 'inherit' });
  assert.equal(readFileSync(effects, 'utf8'), 'charged\n');

  // #region resume
  const outcome = await clerk.resume('order-1042', { ...options, store });
  // #endregion

  assert.equal(outcome.status, 'done');
  assert.equal(readFileSync(effects, 'utf8'), 'charged\nshipped\n');
  console.log(outcome.text);
  store.close();
  rmSync(folder, { recursive: true });
}
