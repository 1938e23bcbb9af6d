import { anthropicWire } from './anthropic-wire.js';
import { chatCompletions } from './chat-completions.js';
import { type ScriptedServer, serveOnLoopback } from './loopback.js';
import { preload } from './preload.js';
import type { Reply, ScriptedRequest } from './reply.js';
import { responsesWire } from './responses-wire.js';
import type { Wire } from './wire.js';

const WIRES = [chatCompletions, responsesWire, anthropicWire];

/** The replies in order, or a function that chooses each one. `index` counts requests from 0. */
export type Script = readonly Reply[] | ((request: ScriptedRequest, index: number) => Reply | Promise<Reply>);

/** A model server that plays a script. */
export interface ScriptedModel {
  /** Answers requests in this process, with no network. */
  fetch: typeof fetch;
  /** Loop options that reach this model through `fetch`, and retry with almost no delay. */
  options: { baseUrl: string; model: string; apiKey: string; fetch: typeof fetch; retryBaseMs: number };
  /** The model requests so far, in order, refused ones included. */
  requests: readonly ScriptedRequest[];
  /** Serves the same script over HTTP on 127.0.0.1. Node only. */
  listen: () => Promise<ScriptedServer>;
  /** Throws if a request was surplus or refused, if the script threw, or if a reply is unused. */
  assertDone: () => void;
}

/**
 * A stand-in for a model server, so that the real SDK runs in a test. It speaks the style that a request's path
 * names, streams when asked, and answers an invalid history with a 400, as a strict server would.
 *
 * @example
 * const model = scriptedModel([reply.call('add', { a: 1, b: 2 }), reply.text('3')]);
 * await agent('adder', {}).loop(model.options, toolkit).run('What is 1 + 2?');
 * model.assertDone();
 */
export function scriptedModel(script: Script): ScriptedModel {
  preload();
  if (typeof script !== 'function' && !Array.isArray(script)) {
    throw new TypeError('scriptedModel takes a list of replies or a function, such as [reply.text("Hello")].');
  }
  const requests: ScriptedRequest[] = [];
  const faults: string[] = [];
  let used = 0;

  // A 4xx, because a client would retry a rejection and so hide the fault.
  function refuse(wire: Wire, message: string, status = 400): Response {
    faults.push(message);
    return wire.error({ status, message });
  }

  const scriptedFetch: typeof fetch = async (input, init) => {
    const request = await readRequest(input, init);
    request.signal.throwIfAborted();
    const { pathname } = new URL(request.url);
    const wire = WIRES.find(({ path }) => pathname.endsWith(path));
    if (!wire) {
      const served = WIRES.map(({ path }) => path).join(', ');
      return refuse(chatCompletions, `The scripted model serves ${served}, not ${pathname}.`, 404);
    }

    const index = requests.push(request) - 1;
    const fault = wire.fault(request);
    if (fault) return refuse(wire, `Request ${index + 1} has an invalid history: ${fault}.`);
    if (typeof script !== 'function' && used === script.length) {
      return refuse(wire, `Request ${index + 1} is surplus: the script has no reply left.`);
    }

    let next: Reply | undefined;
    try {
      next = typeof script === 'function' ? await script(request, index) : script[used++];
    } catch (error) {
      return refuse(wire, `The script threw on request ${index + 1}: ${String(error)}`);
    }
    const response = play(next, wire, request, index);
    return (
      response ??
      refuse(wire, `The script gave no reply to request ${index + 1}; build one, as in reply.text("Hello").`)
    );
  };

  return {
    fetch: scriptedFetch,
    options: {
      // Reserved, so that it reaches nobody if `fetch` is left out.
      baseUrl: 'http://scripted.invalid/v1',
      model: 'scripted',
      apiKey: 'scripted-api-key',
      fetch: scriptedFetch,
      retryBaseMs: 1,
    },
    requests,
    listen: () => serveOnLoopback(scriptedFetch),
    assertDone() {
      const unused = typeof script === 'function' ? 0 : script.length - used;
      const all = unused > 0 ? [...faults, `${unused} of ${script.length} replies went unused.`] : faults;
      if (all.length > 0) throw new Error(`The scripted model's script was not followed:\n- ${all.join('\n- ')}`);
    },
  };
}

async function readRequest(...[input, init]: Parameters<typeof fetch>): Promise<ScriptedRequest> {
  const request = new Request(input, init);
  const body: unknown = await request.json().catch(() => undefined);
  return {
    url: request.url,
    headers: Object.fromEntries(request.headers),
    body: { ...(typeof body === 'object' && body) },
    // The caller's own signal, because a copy stops following it once its Request is collected.
    signal: init?.signal ?? (input instanceof Request ? input : request).signal,
  };
}

function play(
  reply: Reply | undefined,
  wire: Wire,
  request: ScriptedRequest,
  index: number,
): Response | Promise<Response> | undefined {
  const { signal } = request;
  signal.throwIfAborted();
  switch (reply?.kind) {
    case 'message':
      return wire.message(reply, request, index);
    case 'httpError':
      return wire.error(reply);
    case 'networkError':
      throw new TypeError('fetch failed', { cause: new Error('scripted network error') });
    case 'stall':
      return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason), { once: true }));
    case 'raw':
      return reply.respond(request);
    default:
      return undefined;
  }
}
