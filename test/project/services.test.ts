import { describe, expect, it } from 'vitest';
import { start } from './process.js';

describe('the live tests without their server', () => {
  const runLiveTests = (CI: string) =>
    start(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/live/promises.test.ts'], {
      CI,
      LOOPCHART_LLAMA_URL: '',
    }).ended;

  it('are named as left out, with the way to run them', async () => {
    const { code, output } = await runLiveTests('');
    expect(output).toMatch(/Left out:\n {2}- test\/live\/promises\.test\.ts: .+\n.*npm run test:all/);
    expect(code).toBe(0);
  });

  it('fail in CI', async () => {
    const { code, output } = await runLiveTests('true');
    expect(output).toContain('LOOPCHART_LLAMA_URL is not set');
    expect(code).toBe(1);
  });
});

it('refuses to start a service that it does not know', async () => {
  const { code, output } = await start('bash', ['.ci/with-services', 'true'], { LOOPCHART_SERVICES: 'postgres,mysql' })
    .ended;
  expect([code, output]).toEqual([1, expect.stringContaining('names "mysql", which is not one of')]);
});
