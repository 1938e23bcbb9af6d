import { setImmediate } from 'node:timers/promises';

export const START = Date.UTC(2026, 0, 1);

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Does the work in simulated time, and then fires the timers that it left behind. Time stands still while `isBusy`.
 * This is not vitest's clock, because the script that records runs outside vitest.
 */
export async function inSimulatedTime(work, isBusy) {
  const real = { setTimeout, clearTimeout };
  const realNow = Date.now;
  const timers = new Map();
  let now = START;
  let lastId = 0;
  Date.now = () => now;
  Object.assign(globalThis, {
    setTimeout(fire, ms = 0) {
      timers.set(++lastId, { fire, at: now + ms });
      return lastId;
    },
    clearTimeout: (id) => timers.delete(id) || (typeof id === 'object' && real.clearTimeout(id)),
  });
  try {
    let hasEnded = false;
    const result = work().finally(() => {
      hasEnded = true;
    });
    result.catch(() => {});
    for (let step = 0; step < 1000; step++) {
      do await setImmediate();
      while (isBusy());
      const [next] = [...timers].sort(([, a], [, b]) => a.at - b.at);
      if (!next && hasEnded) return await result;
      if (!next) throw new Error('The run still waits, after every timer has fired.');
      timers.delete(next[0]);
      now = next[1].at;
      next[1].fire();
    }
    throw new Error('The run sets timers without end.');
  } finally {
    Object.assign(globalThis, real);
    Date.now = realNow;
  }
}
