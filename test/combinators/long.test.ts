import { loopUntil, loopWhile } from 'loopchart';
import { expect, it } from 'vitest';

it.each([
  ['until', (step, goesOn) => loopUntil(0, { maxIters: 1e9, step, done: () => !goesOn() })],
  ['while', (step, goesOn) => loopWhile(step, goesOn)({})],
])('the %s chart runs 100,000 passes', { timeout: 120_000 }, async (_, run) => {
  let passes = 0;
  await run(
    () => passes++,
    () => passes < 100_000,
  );
  expect(passes).toBe(100_000);
});
