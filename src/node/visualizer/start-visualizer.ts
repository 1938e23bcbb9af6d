import { randomBytes } from 'node:crypto';
import { getEventListeners, once, setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import type { WebSocket } from 'ws';
import type { AnyActor, InspectionEvent } from 'xstate';
import type { WaitFor } from '../../actors/services.js';
import { COMPACT_FIELDS } from '../../inspect/compact.js';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { isInspectedEvent, readRecording } from '../../inspect/recording.js';
import { translator } from '../../inspect/translate.js';
import { anIntegerFrom, shape, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { tryParse } from '../../internal/json.js';
import { decodeText } from '../decode-text.js';
import { newToken, refusalOf } from './gate.js';
import { Hub, send } from './hub.js';
import { readPage } from './page.js';
import { type CaptureOptions, captureOptions, openRecording } from './recorder.js';

/** What `startVisualizer` takes. */
export interface VisualizerOptions extends CaptureOptions {
  /** A free one by default. */
  port?: number;
  /** A file to record to, as `recordTo` does. */
  record?: string;
  /** A recording to show. */
  replay?: string;
  /** Where the page sends a run when it is asked to; Stately's hosted inspector by default. */
  hostedInspectorUrl?: string;
}

/** A running visualizer. */
export interface Visualizer {
  /** The page, with this launch's token. Whoever has it can approve tool calls. */
  url: string;
  /** Where another process can send events of the Stately inspection protocol. Its token lets in nothing else. */
  socketUrl: string;
  /** Pass this as a loop's or an actor's `inspect`. */
  inspect: (event: InspectionEvent) => void;
  /** Pass this as a loop's `waitFor`, so that its requests wait for the page's answers. After `close` it throws. */
  waitFor: WaitFor;
  close: () => Promise<void>;
}

const someOptions = shape({
  ...COMPACT_FIELDS,
  port: anIntegerFrom(0),
  record: someText,
  replay: someText,
  hostedInspectorUrl: someText,
});

const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': "frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};
const CLOSING_GRACE_MS = 1000;
/** A page takes seconds to read a long run, and would lose its ending. */
const READING_GRACE_MS = 20_000;

/**
 * Serves the visualizer on 127.0.0.1, until it is closed.
 *
 * @example
 * const { url, inspect, waitFor } = await startVisualizer();
 * await deployer.loop({ model, inspect, waitFor }, toolkit).run('Deploy the site.');
 */
export async function startVisualizer(options: VisualizerOptions = {}): Promise<Visualizer> {
  someOptions(options, 'startVisualizer: options');
  const { port = 0, hostedInspectorUrl = 'https://stately.ai/inspect' } = options;
  const page = readPage();
  const hub = new Hub();
  const replay = options.replay === undefined ? undefined : recordingAt(options.replay);
  const recording = options.record === undefined ? undefined : openRecording(options.record);
  const add = (event: InspectedEvent, actor?: AnyActor): void => {
    hub.trace(event.rootId, actor ? 'here' : 'elsewhere');
    hub.add(event, actor);
    recording?.write(event);
  };

  const [token, senderToken] = [newToken(), newToken()];
  const server = createServer((request, response) => {
    const refusal = refusalOf(request, token);
    if (refusal) response.writeHead(403, { 'content-type': 'text/plain' }).end(refusal);
    else response.writeHead(200, PAGE_HEADERS).end(page);
  });

  const welcomePage = (socket: WebSocket): void => {
    send(socket, { type: 'hello', hostedInspectorUrl });
    // The page opens it just as it would a file that was dropped on it.
    if (replay) send(socket, { type: 'recording', ...replay });
    hub.join(socket);
    socket.on('message', (data: Buffer) => hub.command(socket, tryParse(data.toString())));
  };
  const welcomeSender = (socket: WebSocket): void => {
    // Every XState process calls its first actor "x:0".
    const prefix = `${randomBytes(4).toString('hex')}:`;
    const rootIds = new Set<string>();
    socket.on('message', (data: Buffer) => {
      const sent = tryParse(data.toString());
      if (!isInspectedEvent(sent)) return;
      const event = renamed(sent, prefix);
      rootIds.add(event.rootId);
      add(event);
    });
    socket.on('close', () => {
      for (const rootId of rootIds) hub.trace(rootId);
    });
  };
  // Loaded here, so that the workspace tools do not pay for it.
  const sockets = new (await import('ws')).WebSocketServer({ noServer: true });
  server.on('upgrade', (request, stream, head) => {
    stream.on('error', () => {});
    const isPage = request.url?.startsWith('/watch?');
    if (refusalOf(request, isPage ? token : senderToken))
      return void stream.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
    sockets.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => {});
      (isPage ? welcomePage : welcomeSender)(socket);
    });
  });

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    recording?.close();
    throw new Error(`The visualizer cannot listen on port ${port}: ${messageOf(error)}`, { cause: error });
  });
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const closing = new AbortController();
  // Any number of requests may wait.
  setMaxListeners(0, closing.signal);
  return {
    url: `http://${address}/?token=${token}`,
    socketUrl: `ws://${address}/inspect?token=${senderToken}`,
    inspect: translator(add, captureOptions(options)),
    // The page's answer goes to the actor itself.
    async waitFor(_, { signal }) {
      if (!closing.signal.aborted) await once(closing.signal, 'abort', { signal });
      throw new Error('The visualizer was closed, so nobody can answer; close it after the run.');
    },
    async close() {
      const isAwaited = getEventListeners(closing.signal, 'abort').length > 0;
      closing.abort();
      // Those runs now end in `error`, which pages and the recording must hear of.
      if (isAwaited) await hub.untilWaitersEnd(CLOSING_GRACE_MS);
      hub.flush();
      const hangUp = (isPatient: boolean): void => {
        for (const socket of sockets.clients) if (!isPatient || socket.bufferedAmount === 0) socket.terminate();
      };
      const timers = [setTimeout(hangUp, CLOSING_GRACE_MS, true), setTimeout(hangUp, READING_GRACE_MS, false)];
      for (const socket of sockets.clients) socket.close();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      for (const timer of timers) clearTimeout(timer);
      recording?.close();
    },
  };
}

function recordingAt(path: string): { name: string; text: string } {
  try {
    const text = decodeText(readFileSync(path));
    readRecording(text);
    return { name: basename(path), text };
  } catch (error) {
    throw new Error(`Cannot open ${path}: ${messageOf(error)}`, { cause: error });
  }
}

function renamed(event: InspectedEvent, prefix: string): InspectedEvent {
  const ids = (['sessionId', 'rootId', 'parentId', 'sourceId'] as const).filter((key) => key in event);
  const entries = ids.map((key) => [key, prefix + String(event[key as 'sessionId'])]);
  return { ...event, ...Object.fromEntries(entries) };
}
