import type { PendingRequest } from '../domain/pending.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';

/** The requests that a saved run waits on: what `openRequests` would give once it was restored. */
export function requestsIn(run: SavedRun | undefined): PendingRequest[] {
  if (!run || run.stop) return [];
  if (run.signOff) return [run.signOff];
  return Object.values(run.calls).flatMap((call) => {
    const ofMember = call.member?.requests ?? [];
    return call.progress === 'suspended' && !ofMember.some(({ id }) => id === call.request.id)
      ? call.request
      : ofMember;
  });
}
