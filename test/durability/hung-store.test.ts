import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { fastForward, simulateClock } from '../support/clock.js';
import { deploy } from '../support/deployment.js';
import { callEach, never, tool } from '../support/loop.js';

const STOP_MS = 100;
const GRACE_MS = 2000;

function cancelSoon() {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), STOP_MS);
  return { signal: controller.signal };
}

describe.each([
  ['a cancel', cancelSoon],
  ['timeoutMs', () => ({ timeoutMs: STOP_MS })],
])('under %s, a store that hangs', (_, stopping) => {
  const payer = (config = {}, fields = {}) =>
    deploy([callEach('pay'), reply.text('Paid.')], { tools: [tool('pay', () => 'paid', fields)], ...config });

  it.each([false, true])('at any write holds the run for a short grace only (in a team: %s)', async (asMember) => {
    const sound = memoryStore();
    const { run } = await payer({ asMember });
    await run({ store: sound });
    simulateClock();
    for (const hungAt of (await sound.load('r')).keys()) {
      const store = { load: async () => [], append: async ({ seq }) => seq < hungAt || never() };
      const startedAt = Date.now();
      expect(await fastForward(run({ store, ...stopping() }))).toMatchObject({ status: 'error', cause: 'store' });
      expect(Date.now() - startedAt, `write ${hungAt}`).toBeLessThanOrEqual(STOP_MS + GRACE_MS);
    }
  });

  it('at the write before a pause does the same', async () => {
    const { run } = await payer({}, { needsApproval: true });
    const store = { load: async () => [], append: async ({ status }) => status !== 'pending' || never() };
    simulateClock(0);
    expect(await fastForward(run({ store, ...stopping() }))).toMatchObject({ status: 'error', cause: 'store' });
    expect(Date.now()).toBeLessThanOrEqual(STOP_MS + GRACE_MS);
  });

  it('as it loads makes resume reject after that grace', async () => {
    const { resume } = await payer();
    simulateClock(0);
    const resumed = resume('r', { store: { load: never, append: never }, ...stopping() });
    await expect(fastForward(resumed)).rejects.toThrow(/store gave no answer/);
    expect(Date.now()).toBeLessThanOrEqual(STOP_MS + GRACE_MS);
  });
});
