import type { Status } from '../domain/outcome.js';

export const EXIT: Record<Status | 'usage', number> = { done: 0, error: 1, usage: 2, incomplete: 3, pending: 4 };

/** A fault in the command line, or in a file that it names. Nothing has been run. */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}
