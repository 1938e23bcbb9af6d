import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { attempt } from '../internal/attempt.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { fieldsOf, tryParse } from '../internal/json.js';
import { describeExit } from '../node/process/run-command.js';
import { withGrace } from '../node/with-grace.js';
import type { McpStdioServer } from './config.js';
import { type ServerProcess, startProcess } from './server-process.js';

const MAX_MESSAGE_MIB = 32;
const KEPT_STDERR_CHARS = 16_000;

/**
 * The official client's messages, over a process that we supervise. Its own stdio transport signals only the direct
 * child, which is often just `npx`, and does not notice a server's death while a descendant holds the pipes.
 */
export class StdioTransport implements Transport {
  onclose?: Transport['onclose'];
  onmessage?: Transport['onmessage'];
  /** Why the server is gone, once it is. */
  ending?: string;
  /** The end of what the server wrote to its standard error. */
  stderrTail = '';

  readonly #entry: McpStdioServer;
  /** The start of a line whose end is yet to come. */
  #line = '';
  #lineBytes = 0;
  #process?: Promise<ServerProcess>;
  #closing?: Promise<void>;

  constructor(entry: McpStdioServer) {
    this.#entry = entry;
  }

  async start(): Promise<void> {
    this.#process = startProcess(this.#entry);
    const { child, ended } = await this.#process;
    child.stdout.setEncoding('utf8').on('data', (text: string) => this.#read(text));
    child.stdout.once('end', () => {
      // An exit usually follows, and says more. Without one, no answer could ever come.
      void withGrace(ended).then(() => {
        if (child.exitCode === null && child.signalCode === null) this.#giveUp('it closed its stdout');
      });
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      const all = this.stderrTail + text;
      // The word that is cut goes whole: half of a credential would not be recognised.
      this.stderrTail = all.length > KEPT_STDERR_CHARS ? all.slice(-KEPT_STDERR_CHARS).replace(/^\S+(?=\s)/, '') : all;
    });
    void ended.then(() => {
      if (!this.#closing) this.ending = `it ${describeExit(child)}`;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    (await this.#process)?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#closing ??= this.#process?.then(
      (running) => running.stop(),
      () => {},
    );
    await this.#closing;
  }

  #giveUp(reason: string): void {
    if (this.#closing) return;
    this.ending = `${reason}, and was stopped`;
    void this.close();
  }

  #read(text: string): void {
    for (const piece of text.split(/(?<=\n)/)) {
      this.#lineBytes += Buffer.byteLength(piece);
      // The call that it answers cannot be told, and would wait for ever.
      if (this.#lineBytes > MAX_MESSAGE_MIB * 2 ** 20)
        return this.#giveUp(`it sent a message of over ${MAX_MESSAGE_MIB} MiB`);
      this.#line += piece;
      if (!piece.endsWith('\n')) return;
      const message = messageIn(this.#line);
      this.#line = '';
      this.#lineBytes = 0;
      if (message) ignoreFailure(() => this.onmessage?.(message));
    }
  }
}

/** Servers do log to stdout, so a line may be no message. A malformed answer fails its call, which would wait for ever. */
function messageIn(line: string): JSONRPCMessage | undefined {
  const valid = attempt(() => deserializeMessage(line));
  if (valid) return valid;
  const { jsonrpc, id, method } = fieldsOf(tryParse(line));
  if (jsonrpc === undefined || method || typeof id !== 'number') return undefined;
  return { jsonrpc: '2.0', id, error: { code: -32000, message: `its answer is not valid JSON-RPC: ${line}` } };
}
