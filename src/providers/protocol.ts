import type { Fields } from '../internal/json.js';
import type { Attachment } from '../transcript/prompt.js';
import type { Delta, ModelReply, Usage } from '../transcript/reply.js';
import type { Endpoint, Vendor } from './endpoint.js';
import type { Limits } from './limits.js';
import type { ModelRequest } from './provider.js';
import type { Sender } from './send/sender.js';

/** What one wire protocol adds to the transport that they all share. */
export interface Protocol {
  vendor: Vendor;
  senderTo(endpoint: Endpoint): Sender;
  /** The codec, or what loads it at the first request, so that a page which speaks another protocol never fetches it. */
  codec: Codec | (() => Promise<{ codec: Codec }>);
  accepts(attachment: Attachment, endpoint: Endpoint): boolean;
  readsToolParts?: boolean;
}

/** Writes a protocol's requests, and reads its replies. */
export interface Codec {
  /** The JSON text of a request. */
  encode(request: ModelRequest, endpoint: Endpoint): string;
  Reader: new (options: ReaderOptions) => ReplyReader;
}

export interface ReaderOptions {
  request: ModelRequest;
  requestParams?: Fields;
  limits: Limits;
  onDelta(this: void, delta: Delta): void;
}

/**
 * Builds one reply, from a whole body or from a stream's events: a server may send either, whatever was asked.
 * The transport has already thrown for a body or an event that is plainly an error.
 */
export interface ReplyReader {
  readBody(body: Fields): ModelReply;
  /** Says whether the event moved the reply on. One that did not is a keep-alive, which the idle deadline ignores. */
  readEvent(event: Fields, eventName: string | undefined): boolean;
  /** Notes the usage in a body or an event that is an error. */
  readUsage(failure: Fields): void;
  /** What the server has reported so far, which was spent even if the reply fails. */
  readonly usage: Usage | undefined;
  /** The reply is whole and nothing of use can follow, so the stream need not be read to its end. */
  readonly isFinished: boolean;
  /** The reply is whole, though its usage may still follow. A stream that then stalls or breaks has done its job. */
  readonly isWhole: boolean;
  /** The streamed reply. It throws a `brokenReply` if the stream ended before the reply did. */
  finish(sawDone: boolean): ModelReply;
}
