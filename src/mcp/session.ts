import { Client, type RequestOptions, type Transport } from '@modelcontextprotocol/client';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { abortable } from '../internal/abortable.js';
import { MAX_TIMER_MS } from '../internal/check.js';
import { toFault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import { isStdio, type ServerConfig } from './config.js';
import { explain } from './explain.js';
import { HttpTransport } from './http-transport.js';
import { StdioTransport } from './stdio-transport.js';

/** The client's own schemas refuse a whole list for one odd tool, and a whole result for one unknown block. */
const asSent: StandardSchemaV1<Fields> = {
  '~standard': { version: 1, vendor: 'loopchart', validate: (value) => ({ value: value as Fields }) },
};

/** One handshake with a server, and the requests that follow it. */
export class Session {
  /** The HTTP server has said that it no longer knows this session. */
  hasExpired = false;

  readonly #config: ServerConfig;
  readonly #transport: Transport & Partial<Pick<StdioTransport, 'ending' | 'stderrTail'>>;
  readonly #client = new Client({ name: 'loopchart', version: '0.1.0' });
  #openRequests = 0;

  constructor(config: ServerConfig) {
    this.#config = config;
    this.#transport = isStdio(config.entry) ? new StdioTransport(config.entry) : new HttpTransport(config.entry);
  }

  /** Why a stdio server is gone, once it is. */
  get ending(): string | undefined {
    return this.#transport.ending;
  }

  get hasTools(): boolean {
    return Boolean(this.#client.getServerCapabilities()?.tools);
  }

  get isIdle(): boolean {
    return this.#openRequests === 0;
  }

  async open(signal: AbortSignal): Promise<void> {
    // The handshake ends with a notification, which takes no signal.
    await abortable(this.#client.connect(this.#transport, until(signal)), signal);
  }

  async request(method: string, params: Fields, signal: AbortSignal): Promise<Fields> {
    this.#openRequests++;
    try {
      return await this.#client.request({ method, params }, asSent, until(signal));
    } catch (error) {
      this.hasExpired ||= this.isExpiry(error);
      throw error;
    } finally {
      this.#openRequests--;
    }
  }

  /** The protocol asks for a 404, but servers that follow the official examples send a 400 that names the session. */
  isExpiry(error: unknown): boolean {
    if (this.#transport.sessionId === undefined) return false;
    const { status, message } = toFault(error);
    return status === 404 || (status === 400 && /session/i.test(message));
  }

  /** Words a fault, or else the stdio server's end, which says more. `isStarting` quotes its stderr either way. */
  explain(fault: unknown, { isStarting, secrets }: { isStarting?: boolean; secrets?: readonly string[] }): string {
    const stderr = isStarting || this.ending ? this.#transport.stderrTail : '';
    return explain(this.ending ?? fault, this.#config, stderr, secrets);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }
}

/** The signal alone ends the wait. Left to itself, the client would give up after a minute. */
function until(signal: AbortSignal): RequestOptions {
  return { signal, timeout: MAX_TIMER_MS };
}
