import { isRecord } from '../../internal/json.js';
import type { Endpoint } from '../endpoint.js';
import { ModelError } from '../model-error.js';
import { connectionError } from '../server-error.js';

/** Posts a JSON text, and gives the raw response, whatever its status. */
export type Send = (body: string, signal: AbortSignal) => Promise<Response>;

/** Gives the way to send, once its code has loaded. That wait is not the server's, so no deadline counts it. */
export type Sender = () => Send | Promise<Send>;

/** How long Node's `fetch` waits for headers, or for the next piece of a body. */
const NODE_FETCH_TIMEOUT_MS = 300_000;

/** The one place that touches the network, and so the only one whose failure is a lost connection. */
export async function exchange(endpoint: Endpoint, url: string, init: RequestInit): Promise<Response> {
  const { fetch, idleTimeoutMs, baseUrl } = endpoint;
  // A caller's own fetch may have a dispatcher of its own, such as a proxy, which ours must not replace.
  const isPatient = !fetch && idleTimeoutMs > NODE_FETCH_TIMEOUT_MS;
  try {
    return await (fetch ?? globalThis.fetch)(url, isPatient ? withoutTimeouts(init) : init);
  } catch (error) {
    throw error instanceof ModelError ? error : connectionError(error, baseUrl);
  }
}

/** What Node's `fetch` asks of the undici dispatcher in its options. Other runtimes ignore it. */
interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

/** Lifts Node's own deadlines from one request, which still goes through the dispatcher that it would have used. */
function withoutTimeouts(init: RequestInit & { dispatcher?: Dispatcher }): RequestInit {
  const dispatcher: Dispatcher = {
    dispatch: (options, handler) =>
      (init.dispatcher ?? globalDispatcher(handler)).dispatch(
        { ...options, headersTimeout: 0, bodyTimeout: 0 },
        handler,
      ),
  };
  return Object.assign({}, init, { dispatcher });
}

/** undici keeps one global dispatcher for each version of its handlers, and only the first version has `onConnect`. */
function globalDispatcher(handler: object): Dispatcher {
  const version = isRecord(handler) && handler.onConnect ? 1 : 2;
  return Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`)) as Dispatcher;
}
