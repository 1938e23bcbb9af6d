import { afterAll, vi } from 'vitest';

// The next file runs in this same process, and must find the real clock and the real globals.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});
