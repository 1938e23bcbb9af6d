import type { InspectionEvent } from 'xstate';
import { expecting, shape } from '../internal/check.js';
import { isRecord } from '../internal/json.js';
import { COMPACT_FIELDS, type Redact } from './compact.js';
import { SocketSender } from './socket-sender.js';
import { type StatelyInspector, statelySink } from './stately-sink.js';
import { type Sink, translator } from './translate.js';

/** Where {@link connectInspector} sends runs, and how much of them. */
export interface InspectorOptions {
  /** A WebSocket server that takes Stately's inspection events. */
  url?: string;
  /** In place of `url`, an inspector of `@statelyai/inspect`, such as `createBrowserInspector()`. */
  to?: StatelyInspector;
  /** Sees each text in context, events, actor input and output, and gives what to send. It turns streamed text off. */
  redact?: Redact;
  /** A longer text is cut, with a note. At least 200. Default: 4,000. */
  maxTextChars?: number;
}

/** What {@link connectInspector} gives. */
export interface InspectorConnection {
  /** For the `inspect` option of any number of loops, or of `createActor`. */
  inspect: (event: InspectionEvent) => void;
  /** Resolves once the receiver has every event so far, or has proved absent or stuck. Later events are ignored. */
  close: () => Promise<void>;
}

const checkOptions = shape({
  url: expecting(
    'a ws:// or wss:// URL with no #fragment',
    (url) => typeof url === 'string' && /^wss?:\/\/[^#]+$/i.test(url) && URL.canParse(url),
  ),
  to: expecting(
    'an inspector of @statelyai/inspect (createBrowserInspector gives none outside a browser; there, use url)',
    (to) => isRecord(to) && [to.actor, to.event, to.snapshot].every((method) => typeof method === 'function'),
  ),
  ...COMPACT_FIELDS,
});

/**
 * Shows runs in a Stately inspector, with their transient states, in events that stay small. A run neither waits for
 * the receiver nor fails without one. It throws a TypeError for a bad option.
 *
 * @example
 * const { inspect, close } = connectInspector({ url: 'ws://localhost:8080' });
 * await writer.loop({ ...options, inspect }, toolkit).run('Write the release notes.');
 * await close();
 */
export function connectInspector(options: InspectorOptions): InspectorConnection {
  checkOptions(options, 'options');
  const { redact, maxTextChars = 4000 } = options;
  const sender = senderFor(options);
  let closed: Promise<void> | undefined;
  // Emitted events reach the translator by another way than `inspect`, so both are shut off.
  const sink: Sink = (...item) => {
    if (!closed) sender.send(...item);
  };
  const translate = translator(sink, { redact, maxTextChars });
  return {
    inspect: (event) => {
      if (!closed) translate(event);
    },
    close: () => (closed ??= sender.flush()),
  };
}

function senderFor({ url, to }: InspectorOptions): { send: Sink; flush: () => Promise<void> } {
  if (to && url) throw new TypeError('options.url and options.to are both set; remove one.');
  if (to) return { send: statelySink(to), flush: async () => {} };
  // A default would hand transcripts to whatever listens on that port.
  if (!url) throw new TypeError("Set options.url, such as 'ws://localhost:8080', or options.to.");
  return new SocketSender(url);
}
