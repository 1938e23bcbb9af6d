import type { Checkpoint } from '../stores/checkpoint.js';
import type { Store } from '../stores/store.js';

/** Ctrl-C and a server that is down say nothing about the work, so a run may go on after them. */
export function isResumableAfter(cause: string | undefined): boolean {
  return cause === 'cancelled' || cause === 'model';
}

/**
 * A saved ending is final. So of such an ending this store keeps the status, for listings, and none of the changes. The
 * run then resumes as after a crash: open requests stay open, and a call that was cut off is not repeated.
 */
export function keepingResumable(store: Store): Store {
  const stopped = new Set<string>();
  return {
    load: (runId) => store.load(runId),
    append(entry) {
      const changes = JSON.parse(entry.data) as { set: Partial<Checkpoint> };
      if (isResumableAfter(changes.set.stop?.cause)) stopped.add(entry.runId);
      if (!stopped.has(entry.runId)) return store.append(entry);
      return store.append({ ...entry, data: JSON.stringify({ ...changes, set: {}, lists: {}, members: undefined }) });
    },
  };
}
