import type { Outcome } from '../domain/outcome.js';
import { leavable } from '../internal/leavable.js';
import type { LoopEvent } from '../machines/events.js';

/** Who reads a run's events, and the signal that fires when they leave. */
export interface Reader {
  onEvent: (event: LoopEvent) => void;
  left: AbortSignal;
}

type Start = (reader: Reader) => Promise<Outcome>;

/**
 * A run's events, ending with its outcome. The run starts with the iteration, and leaving early cancels it.
 * Events wait in a queue for a slow reader, so reading never holds the run up.
 */
export function eventStream<Output>(start: Start): AsyncIterableIterator<LoopEvent<Output>> {
  const left = new AbortController();
  const events = readEvents(inThisContext(start), left) as AsyncGenerator<LoopEvent<Output>, undefined>;
  return leavable(events, left);
}

/** A promise's callback runs in the async context in which it was attached, whoever resolves the promise. */
function inThisContext(start: Start): Start {
  let begin: (reader: Reader) => void;
  const ending = new Promise<Reader>((resolve) => (begin = resolve)).then(start);
  return (reader) => {
    begin(reader);
    return ending;
  };
}

async function* readEvents(start: Start, left: AbortController): AsyncGenerator<LoopEvent, undefined> {
  let queue: LoopEvent[] = [];
  let wake: (() => void) | undefined;
  let hasEnded = false;
  const onEvent = (event: LoopEvent): void => {
    // The facade's outcome, which comes last, counts the loop's turns rather than the run's.
    if (event.type !== 'outcome') queue.push(event);
    wake?.();
  };
  const ending = start({ onEvent, left: left.signal });
  const end = (): void => {
    hasEnded = true;
    wake?.();
  };
  const ended = ending.then(end, end);

  try {
    while (queue.length > 0 || !hasEnded) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const batch = queue;
      queue = [];
      for (const event of batch) yield event;
    }
    yield { type: 'outcome', outcome: await ending };
  } finally {
    await ended;
  }
}
