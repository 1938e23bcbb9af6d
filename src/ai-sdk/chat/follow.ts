import type { NumberedEvent, ThreadOutcome } from '../../threads/events.js';
import type { Thread } from '../../threads/thread.js';
import { ThreadError } from '../../threads/thread-error.js';
import type { Chunk, ClientVersion } from './chunks.js';
import type { Conversation } from './conversation.js';
import { Inbox } from './inbox.js';
import { ReplyWriter } from './reply-writer.js';

/** Proxies close a connection that is silent for much longer. */
const BEAT_MS = 10_000;

/** Which reply a response carries, and what the request sets going. */
export interface Following {
  messageId: string;
  /** The page has the reply so far, so it gets only what is new. */
  isContinuation?: boolean;
  act?: () => Promise<ThreadOutcome | undefined>;
}

export interface Host {
  version: ClientVersion;
  /** The page has left. That ends the watching, and never the run. */
  signal: AbortSignal;
  waitUntil?: (work: Promise<unknown>) => unknown;
  /** Words, for the page, a failure that comes once the response has begun. */
  explain: (error: unknown) => string;
}

type News = IteratorResult<NumberedEvent> | { outcome?: ThreadOutcome } | { isQuiet: true };

/**
 * The chunks of a reply until its run comes to rest, in batches; an empty batch only keeps the connection alive.
 * It throws only before the first batch, while the response can still have a status that tells of the failure.
 */
export async function* follow(
  thread: Thread,
  conversation: Conversation,
  following: Following,
  host: Host,
): AsyncGenerator<Chunk[], undefined> {
  const { messageId, isContinuation, act } = following;
  const { exchanges, isBusy } = conversation;
  const at = exchanges.findIndex(({ id }) => id === messageId);
  const past = exchanges[at]?.events;
  const later = past && exchanges[at + 1]?.events;
  const writer = new ReplyWriter(host.version);
  const opening = writer.start(messageId, past, later);
  if (later || writer.isOver || !(isBusy || act)) {
    yield [...opening, ...writer.finish()];
    return;
  }

  let unsent: Chunk[] = isContinuation ? [{ type: 'start' }] : opening;
  let hasBegun = false;
  let isTaken = past !== undefined;
  const batch = (chunks: Chunk[]): Chunk[] => {
    const all = [...unsent, ...chunks];
    [unsent, hasBegun] = [[], true];
    return all;
  };

  // The watch comes first, since model calls stream only if somebody is watching.
  const events = thread.watch({ after: conversation.seq, signal: host.signal });
  const inbox = new Inbox<News>();
  const read = (): void => void inbox.expect(events.next());
  let isWorking = false;
  const work = (promise: Promise<ThreadOutcome | undefined>): void => {
    isWorking = true;
    const settled = inbox.expect(newsOf(promise, host));
    host.waitUntil?.(settled);
  };
  const beat = setInterval(() => inbox.put({ isQuiet: true }), BEAT_MS);
  const release = (): void => {
    clearInterval(beat);
    void events.return?.();
  };
  // A server may drop a response without cancelling its body, and then this generator is never resumed.
  host.signal.addEventListener('abort', release);
  try {
    read();
    if (act) work(act());
    else if (conversation.status === 'stalled') work(thread.resume({ takeOver: false }));
    if (!act) yield batch([]);
    for (;;) {
      const news = await inbox.take();
      if ('error' in news) throw news.error;
      if ('isQuiet' in news) {
        // The process that was working may have died since.
        if (!isWorking && (await thread.state()).status === 'stalled') work(thread.resume({ takeOver: false }));
        yield batch([]);
      } else if ('value' in news) {
        if (host.signal.aborted) return;
        if (news.done) throw new Error('The thread was deleted.');
        const { event } = news.value;
        const chunks = isTaken ? writer.write(event) : [];
        isTaken ||= event.type === 'message' && event.id === messageId;
        if (isTaken && (chunks.length > 0 || !hasBegun)) yield batch(chunks);
        if (isTaken && writer.isAtRest) break;
        read();
      } else if (news.outcome?.cause === 'inputDenied' || news.outcome?.cause === 'store') {
        // These two endings are not in the store, so no event tells of them.
        yield batch(writer.write({ type: 'outcome', outcome: news.outcome }));
        break;
      } else {
        isWorking = false;
      }
    }
  } catch (error) {
    if (!hasBegun) throw error;
    yield writer.interrupt(host.explain(error));
  } finally {
    release();
  }
  yield writer.finish();
}

/** A store's own words are not for the page. The server hears of a failure even if the page has left. */
async function newsOf(work: Promise<ThreadOutcome | undefined>, { explain, signal }: Host): Promise<News> {
  const outcome = await work.catch((error: unknown) => {
    if (!signal.aborted) throw error;
    return void explain(error);
  });
  if (outcome?.cause !== 'store') return { outcome };
  return { outcome: { ...outcome, stoppedBy: explain(new ThreadError('store', outcome.stoppedBy)) } };
}
