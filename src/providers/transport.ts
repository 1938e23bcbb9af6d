import { abortable } from '../internal/abortable.js';
import { isRecord, tryParse } from '../internal/json.js';
import { scrubFault, secretsAmong } from '../internal/secrets.js';
import type { ModelReply } from '../transcript/reply.js';
import { bodyParser } from './body-parser.js';
import type { Endpoint } from './endpoint.js';
import type { IdleWatch } from './idle-watch.js';
import { enforce, type Limits } from './limits.js';
import { ModelError } from './model-error.js';
import type { ReplyReader } from './protocol.js';
import type { Provider } from './provider.js';
import { delayInHeaders } from './retry-delay.js';
import { connectionError, serverError } from './server-error.js';
import { STYLES, type Style } from './styles.js';
import { watchReply } from './watch-reply.js';

const MAX_ERROR_CHARS = 2 ** 16;
const CLOSING_GRACE_MS = 250;

/** A provider that speaks a protocol over HTTP, with bounds on the time and memory that a reply may take. */
export function httpProvider(style: Style, endpoint: Endpoint, limits: Limits): Provider {
  const { baseUrl, server, idleTimeoutMs, requestParams } = endpoint;
  const protocol = STYLES[style];
  const sender = protocol.senderTo(endpoint);
  return {
    name: `${style} ${server}`,
    accepts: (attachment) => protocol.accepts(attachment, endpoint),
    readsToolParts: protocol.readsToolParts,
    async complete(request, { signal, onDelta }) {
      if (typeof protocol.codec === 'function') protocol.codec = (await protocol.codec()).codec;
      const { codec } = protocol;
      const text = wellFormed(codec.encode(request, endpoint));
      const ready = sender();
      const send = typeof ready === 'function' ? ready : await ready;
      signal.throwIfAborted();
      return watchReply({ signal, onDelta, limits }, idleTimeoutMs, async (watch, report) => {
        const reader = new codec.Reader({ request, requestParams, limits, onDelta: report });
        try {
          const response = await abortable(send(text, watch.signal), watch.signal);
          const body = { response, limits, baseUrl, watch };
          if (!response.ok) throw await readError(body, reader);
          return await readReply(body, reader);
        } catch (error) {
          if (!(error instanceof ModelError)) throw error;
          const usage = reader.usage?.totalTokens ? reader.usage : error.usage;
          const message = scrubFault(error.message, secretsAmong([endpoint.latestKey]));
          throw new ModelError(message, Object.assign({}, error, { usage }));
        }
      });
    },
  };
}

/** Servers refuse JSON with half of a surrogate pair, which a tool leaves when it cuts text inside an emoji. */
function wellFormed(json: string): string {
  // JSON.stringify escapes a surrogate only when it stands alone.
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length === 2 ? escaped : '\uFFFD'));
}

interface Body {
  response: Response;
  limits: Limits;
  watch: IdleWatch;
  baseUrl: string;
}

async function readReply(body: Body, reader: ReplyReader): Promise<ModelReply> {
  const parser = bodyParser(reader);
  await readText(
    body,
    (text) => {
      body.watch.note(parser.feed(text));
      return parser.isFinished();
    },
    () => reader.isWhole,
  );
  return parser.finish();
}

/** The status says enough, so a body that breaks off or never ends is no further error. */
async function readError(body: Body, reader: ReplyReader): Promise<ModelError> {
  let text = '';
  await readText(body, (piece) => (text += piece).length > MAX_ERROR_CHARS).catch(() => {});
  const parsed = tryParse(text);
  if (isRecord(parsed)) reader.readUsage(parsed);
  return serverError(parsed ?? text, body.response.status, delayInHeaders(body.response.headers));
}

/** Hands over the body's text piece by piece, until it ends or `take` has had enough. */
async function readText(body: Body, take: (text: string) => boolean, mayBreak?: () => boolean): Promise<void> {
  const stream = body.response.body?.getReader();
  if (!stream) return;
  const decoder = new TextDecoder();
  let hasEnough = false;
  const readAll = async (): Promise<void> => {
    for (let bytes = 0; !hasEnough; ) {
      let read: ReadableStreamReadResult<Uint8Array>;
      try {
        read = await stream.read();
      } catch (error) {
        if (mayBreak?.()) return;
        throw connectionError(error, body.baseUrl);
      }
      if (read.done || body.watch.signal.aborted) return;
      bytes += read.value.byteLength;
      enforce(body.limits, 'maxReplyBytes', bytes);
      hasEnough = take(decoder.decode(read.value, { stream: true }));
    }
  };
  try {
    // One race for the whole body, since one for each read would cost as much as the read.
    await abortable(readAll(), body.watch.signal);
  } catch (error) {
    if (!(body.watch.signal.aborted && mayBreak?.())) throw error;
  } finally {
    void release(stream, hasEnough && body.response.ok);
  }
}

/** The end of a body trails its last event, and to cancel before it comes would cost the connection. */
async function release(stream: ReadableStreamDefaultReader, isAboutToEnd: boolean): Promise<void> {
  const cancel = (): void => void stream.cancel().catch(() => {});
  if (isAboutToEnd) {
    const timer = setTimeout(cancel, CLOSING_GRACE_MS);
    await stream.read().catch(() => {});
    clearTimeout(timer);
  }
  cancel();
}
