import { copy } from '../internal/json.js';
import { leavable } from '../internal/leavable.js';
import { eventsAfter, type NumberedEvent } from './events.js';
import type { Settings } from './options.js';
import { Replica } from './replica.js';

/** Where a watch begins, and what ends it. */
export interface WatchOptions {
  /** The `seq` of the last event that the reader has; by default it has none. */
  after?: number;
  /** Aborting it ends the iteration, with no error. */
  signal?: AbortSignal;
}

/** A thread's events, until the reader leaves or the thread is deleted. */
export function eventsOf(settings: Settings, options: WatchOptions): AsyncIterableIterator<NumberedEvent> {
  const left = new AbortController();
  return leavable(follow(settings, options, left), left);
}

async function* follow(
  { store, threadId, agent, pollMs }: Settings,
  { after = 0, signal }: WatchOptions,
  left: AbortController,
): AsyncGenerator<NumberedEvent, undefined> {
  if (signal?.aborted) return;
  const leave = (): void => left.abort();
  signal?.addEventListener('abort', leave);
  const replica = Replica.open(store, threadId);
  replica.watchers += 1;
  try {
    await replica.refresh(agent);
    const { folded } = replica;
    let last = after;
    while (!left.signal.aborted && replica.folded === folded) {
      replica.refuseOther(agent);
      // What is saved comes first, and then what a worker in this process has yet to save.
      const isBehind = last < (folded.events.at(-1)?.seq ?? 0);
      const batch = eventsAfter(isBehind ? folded.events : (folded.lease?.live ?? []), last);
      if (batch.length === 0) await replica.changed(pollMs, left.signal);
      for (const each of batch) {
        if (left.signal.aborted) return;
        last = each.seq;
        yield copy(each);
      }
    }
  } finally {
    signal?.removeEventListener('abort', leave);
    replica.watchers -= 1;
    replica.close();
  }
}
