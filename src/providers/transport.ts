import type { Delta, ModelReply } from '../transcript/reply.js';
import { bodyParser } from './body-parser.js';
import type { Endpoint } from './endpoint.js';
import { type IdleWatch, watchIdle } from './idle-watch.js';
import { enforce, type Limits } from './limits.js';
import { ModelError } from './model-error.js';
import type { Protocol, ReplyReader } from './protocol.js';
import type { Provider } from './provider.js';
import { connectionError, FILTERED, httpError } from './server-error.js';

const MAX_ERROR_CHARS = 2 ** 16;
const CLOSING_GRACE_MS = 250;

export interface TransportOptions {
  limits: Limits;
  idleTimeoutMs: number;
}

/** A provider that speaks a protocol over HTTP, with bounds on the time and memory that a reply may take. */
export function httpProvider(
  style: string,
  protocol: Protocol,
  { baseUrl, server }: Endpoint,
  options: TransportOptions,
): Provider {
  const { limits, idleTimeoutMs } = options;
  return {
    name: `${style} ${server}`,
    accepts: protocol.accepts,
    async complete(request, { signal, onDelta }) {
      const watch = watchIdle(signal, idleTimeoutMs);
      try {
        const response = await watch.until(protocol.send(request, watch.signal)).catch((error: unknown) => {
          throw error instanceof ModelError ? error : connectionError(error, baseUrl);
        });
        const body = { response, limits, baseUrl, watch };
        if (!response.ok) throw httpError(response, await readError(body));
        return await readReply(body, protocol.createReader({ request, limits, onDelta: counted(onDelta, limits) }));
      } catch (error) {
        if (!(error instanceof ModelError && FILTERED.test(error.code ?? ''))) throw error;
        return { message: { role: 'assistant', content: null }, finishReason: 'contentFilter', detail: error.message };
      } finally {
        watch.stop();
      }
    },
  };
}

function counted(onDelta: (delta: Delta) => void, limits: Limits): (delta: Delta) => void {
  let chars = 0;
  return (delta) => {
    chars += delta.text.length;
    enforce(limits, 'maxTextChars', chars);
    onDelta(delta);
  };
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
      return parser.isFinished;
    },
    () => reader.isWhole,
  );
  return parser.finish();
}

/** The status says enough, so a body that breaks off or never ends is no further error. */
async function readError(body: Body): Promise<string> {
  let text = '';
  await readText(body, (piece) => (text += piece).length > MAX_ERROR_CHARS).catch(() => {});
  return text;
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
    await body.watch.until(readAll());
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
