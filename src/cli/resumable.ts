import { type Changes, toEntry } from '../stores/entries.js';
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
      if (isResumableAfter(causeIn(JSON.parse(entry.data) as Changes))) stopped.add(entry.runId);
      if (!stopped.has(entry.runId)) return store.append(entry);
      return store.append({ ...entry, data: toEntry(entry.seq, {}) });
    },
  };
}

/** A run's first entry holds its fields whole, and a later one those that are new. */
function causeIn({ patch }: Changes): string | undefined {
  type Stop = { cause: string } | undefined;
  const { value, fields } = (patch ?? {}) as { value?: { stop: Stop }; fields?: { stop?: { value: Stop } } };
  return (value?.stop ?? fields?.stop?.value)?.cause;
}
