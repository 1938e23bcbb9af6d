import { abortable } from '../internal/abortable.js';

const GRACE_MS = 1000;

/** Waits for the other side, but not for long, and whether or not it succeeds. */
export async function withGrace(promise: Promise<unknown>): Promise<void> {
  await abortable(promise, AbortSignal.timeout(GRACE_MS)).catch(() => {});
}
