import { scrub } from '../internal/secrets.js';
import { describe } from '../internal/text.js';
import type { Delta } from '../transcript/reply.js';

/** Carries a request's deltas to the chart, which emits them. */
interface DeltaRelay {
  push(this: void, delta: Delta): void;
  /** Sends what is left, and drops deltas that come later. It gives all of the text that was sent, if any delta was. */
  close(): string | undefined;
}

/** Deltas that arrive together travel as one event, because a step of the chart costs more than a delta. */
export function relayDeltas(send: (deltas: Delta[]) => void, secrets: readonly string[]): DeltaRelay {
  let batch: Delta[] = [];
  let hasSent = false;
  let sentText = '';
  let isClosed = false;
  // The end of the text so far, while it could be the start of a secret that the next delta completes.
  let held: Delta | undefined;
  const starts = secrets.map((secret) => secret.slice(0, MIN_OVERLAP));
  // The last characters that were sent, since a secret may have begun in them.
  const tails = { text: '', reasoning: '' };

  const flush = (): void => {
    if (batch.length === 0) return;
    const deltas = batch;
    batch = [];
    for (let at = 0; at < deltas.length; at += MAX_BATCH) send(deltas.slice(at, at + MAX_BATCH));
  };
  // Reads that are ready follow each other within a few microtasks, so this never waits on the network.
  const flushOnceQuiet = async (): Promise<void> => {
    for (let size = 0; size < batch.length && batch.length < MAX_BATCH; ) {
      size = batch.length;
      for (let tick = 0; tick < QUIET_TICKS; tick++) await Promise.resolve();
    }
    flush();
  };
  const enqueue = (delta: Delta | undefined): void => {
    if (!delta?.text) return;
    if (batch.push(delta) === 1) void flushOnceQuiet();
    hasSent = true;
    if (delta.type === 'text') sentText += delta.text;
    tails[delta.type] = (tails[delta.type] + delta.text).slice(1 - MIN_OVERLAP);
  };

  return {
    push(delta) {
      if (isClosed) return;
      const { type, text } = checkDelta(delta);
      if (!held?.text && !starts.some((start) => (tails[type] + text).includes(start))) return enqueue({ type, text });
      if (held?.type !== type) enqueue(held);
      const clean = scrubAfter(tails[type], held?.type === type ? held.text + text : text, secrets);
      const overlap = Math.max(0, ...secrets.map((secret) => overlapOf(tails[type] + clean, secret)));
      // A short delta waits whole, so that deltas keep their boundaries.
      const cut = overlap > 0 && clean.length < MAX_HELD_CHARS ? 0 : Math.max(0, clean.length - overlap);
      held = { type, text: clean.slice(cut) };
      enqueue({ type, text: clean.slice(0, cut) });
    },
    close() {
      isClosed = true;
      enqueue(held);
      held = undefined;
      flush();
      return hasSent ? sentText : undefined;
    },
  };
}

/** XState takes quadratic time over the actions of one step. */
const MAX_BATCH = 1000;
const QUIET_TICKS = 6;
const MAX_HELD_CHARS = 4096;
/** Holding a delta back for fewer characters would delay ordinary ones, and so few give nothing away. */
const MIN_OVERLAP = 4;

function checkDelta(delta: Delta): Delta {
  if ((delta?.type === 'text' || delta?.type === 'reasoning') && typeof delta.text === 'string') return delta;
  throw new TypeError(`onDelta takes { type: 'text' | 'reasoning', text }, but was given ${describe(delta)}.`);
}

/** Scrubs a text, also of the rest of a secret that began in what was sent before it. */
function scrubAfter(sent: string, text: string, secrets: readonly string[]): string {
  const clean = scrub(sent + text, secrets);
  let kept = 0;
  while (kept < sent.length && clean[kept] === sent[kept]) kept += 1;
  return clean.slice(kept);
}

/** How many characters at the end of the text are the start of the secret. */
function overlapOf(text: string, secret: string): number {
  const start = secret.slice(0, MIN_OVERLAP);
  for (let at = text.indexOf(start, text.length - secret.length); at !== -1; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}
