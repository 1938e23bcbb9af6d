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
  const { work, start, historiesOf } = temporalAt(address);

  it.each(Object.entries(SCENARIOS))('replays: %s', async (name, scenario) => {
    const queue = await work(await activitiesOf(scenario));
    const handle = await start(queue, { agent: 'a', ...scenario.input }, scenario.workflow);
    await scenario.act?.(handle);
    expect(await handle.result()).toMatchObject(scenario.ends ?? { status: 'done', text: 'ok' });
    const histories = await historiesOf(handle);
    expect(histories.length).toBeGreaterThanOrEqual(scenario.executions ?? 1);
    for (const step of scenario.steps ?? []) expect(JSON.stringify(histories)).toContain(`loopchart.a.${step}`);
    for (const [at, history] of histories.entries()) {
      await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, history);
      // To add fixtures, set this variable to a new prefix, such as v3. A fixture is never written over.
      const prefix = process.env.LOOPCHART_RECORD;
      const file = new URL(`${prefix}-${name}${at > 0 ? `-${at + 1}` : ''}.json.gz`, FIXTURES);
      if (prefix) writeFileSync(file, gzipSync(historyToJSON(history)), { flag: 'wx' });
    }
  });
});
