import { isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { withGrace } from '../node/with-grace.js';
import type { McpHttpServer } from './config.js';

type Send = Parameters<StreamableHTTPClientTransport['send']>;

const CONNECTION_LOST = { code: -32000, message: 'the connection was lost before it answered' };

/** The official transport, which also fails a request whose stream is lost, and ends its session on closing. */
export class HttpTransport extends StreamableHTTPClientTransport {
  #closing?: Promise<void>;

  constructor({ url, headers }: McpHttpServer) {
    super(new URL(url), { requestInit: { headers } });
  }

  override send(message: Send[0], options?: Send[1]): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client would wait out its timeout. It drops this second answer if the request has had its own.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error: CONNECTION_LOST });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override close(): Promise<void> {
    this.#closing ??= withGrace(this.terminateSession()).then(() => super.close());
    return this.#closing;
  }
}
