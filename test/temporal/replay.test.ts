import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { expect, it, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { activitiesOf, SCENARIOS } from './scenarios.js';
import { temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });
const FIXTURES = new URL('../fixtures/temporal/', import.meta.url);

function historyIn(file) {
  const bytes = readFileSync(new URL(file, FIXTURES));
  return JSON.parse(String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes));
}

it('replays every recorded history', async () => {
  const files = readdirSync(FIXTURES);
  const histories = files.map((file) => ({ workflowId: file, history: historyIn(file) }));
  const errors = {};
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: await workflowBundle() },
    histories,
  )) {
    errors[workflowId] = error?.message;
  }
  expect(files.length).toBeGreaterThan(Object.keys(SCENARIOS).length);
  expect(errors).toStrictEqual(Object.fromEntries(files.map((file) => [file, undefined])));
});

it('notices a history whose steps differ', async () => {
  const text = JSON.stringify(historyIn('release-v1.json')).replace('releaser.validateCalls', 'releaser.verify');
  const replay = Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, JSON.parse(text));
  await expect(replay).rejects.toThrow(/determinism/i);
});

describeWith('temporal', 'a new history', (address) => {
  const { work, start } = temporalAt(address);

  it.each(Object.entries(SCENARIOS))('replays: %s', async (name, scenario) => {
    const handle = await start(await work(await activitiesOf(scenario)), { agent: 'a' }, scenario.workflow);
    await scenario.act?.(handle);
    expect(await handle.result()).toMatchObject(scenario.ends ?? { status: 'done', text: 'ok' });
    const history = await handle.fetchHistory();
    await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, history);
    // To add fixtures, set this variable to a new prefix, such as v2. A fixture is never written over.
    const prefix = process.env.LOOPCHART_RECORD;
    if (prefix)
      writeFileSync(new URL(`${prefix}-${name}.json.gz`, FIXTURES), gzipSync(historyToJSON(history)), { flag: 'wx' });
  });
});
