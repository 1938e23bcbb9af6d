import type { Status } from '../domain/outcome.js';
import type { LoopContext } from '../machines/context.js';
import { isOnlyWaiting } from './approvals.js';
import { hadPassed } from './completion.js';
import type { GuardArgs } from './guard-args.js';
import { hasFault } from './stopping.js';

/** The run has changed since its last write, and a write can still do some good. */
export function isSaving({ revision, savedRevision, attempts, hadEnded, stop }: LoopContext): boolean {
  return savedRevision < revision && attempts > 0 && !hadEnded && stop?.cause !== 'store';
}

/** How a run stands, going by what has happened and not by the state that it is in. */
export function statusOf(context: LoopContext): Status | 'running' {
  if (context.stop) return hasFault(context) ? 'error' : 'incomplete';
  if (hadPassed(context)) return 'done';
  return isOnlyWaiting(context) ? 'pending' : 'running';
}

export const savingGuards = {
  isSaving: ({ context }: GuardArgs): boolean => isSaving(context),
  hasSavedAs: ({ context }: GuardArgs, { status }: { status: Status }): boolean => statusOf(context) === status,
};
