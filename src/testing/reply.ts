import { aFunction, anIntegerFrom, aString, expecting, listOf, shape } from '../internal/check.js';
import { isRecord } from '../internal/json.js';

/** A request that a scripted model received. */
export interface ScriptedRequest {
  url: string;
  /** Header names are in lower case. */
  headers: Record<string, string>;
  /** The parsed JSON body. */
  body: Record<string, unknown>;
  /** Fires when the client gives the request up. */
  signal: AbortSignal;
}

/** A tool call that a scripted model makes. */
export interface ScriptedCall {
  name: string;
  /** Sent as JSON, `{}` by default. A string is sent as it stands, so it can be malformed. */
  args?: unknown;
  /** By default `call_R_C`, from the positions of the request and the call. */
  id?: string;
}

/** The tokens that a reply reports. Without it, a reply reports one of each. */
export interface ScriptedUsage {
  promptTokens: number;
  completionTokens: number;
}

/** A reply in which the model speaks or calls tools. */
export interface MessageReply {
  kind: 'message';
  text?: string;
  calls: readonly ScriptedCall[];
  ending: 'complete' | 'cutOff' | 'filtered';
  usage?: ScriptedUsage;
}

/** A reply with an HTTP error status. */
export interface HttpErrorReply {
  kind: 'httpError';
  status: number;
  message: string;
  headers?: Record<string, string>;
  code?: string;
}

/** What a scripted model does with one request, whatever the wire protocol. Build one with {@link reply}. */
export type Reply =
  | MessageReply
  | HttpErrorReply
  | { kind: 'networkError' }
  | { kind: 'stall' }
  | { kind: 'raw'; respond: (request: ScriptedRequest) => Response | Promise<Response> };

// A malformed reply would pass for a fault of the model, which the loop absorbs, and the test would check nothing.
const someCalls = listOf(
  expecting('a call such as { name, args }', (call) => isRecord(call) && typeof call.name === 'string'),
);
const aUsage = shape(
  { promptTokens: anIntegerFrom(0), completionTokens: anIntegerFrom(0), totalTokens: anIntegerFrom(0) },
  ['promptTokens', 'completionTokens'],
);
const anErrorStatus = expecting(
  'an HTTP status from 300 to 599',
  (status) => Number.isInteger(status) && Number(status) >= 300 && Number(status) <= 599,
);

/**
 * Builders for a scripted model's replies.
 *
 * @example
 * scriptedModel([reply.httpError(429, 'Slow down'), reply.call('add', { a: 1, b: 2 }), reply.text('3')]);
 */
export const reply = {
  /** An answer. */
  text(text: string, { usage }: { usage?: ScriptedUsage } = {}): MessageReply {
    aString(text, "reply.text's text");
    return reply.calls([], { text, usage });
  },

  /** One tool call. */
  call(name: string, args?: unknown, { id, usage }: { id?: string; usage?: ScriptedUsage } = {}): MessageReply {
    aString(name, "reply.call's name");
    return reply.calls([{ name, args, id }], { usage });
  },

  /** Several tool calls in one turn. */
  calls(calls: readonly ScriptedCall[], { text, usage }: { text?: string; usage?: ScriptedUsage } = {}): MessageReply {
    someCalls(calls, "reply.calls's calls");
    if (usage !== undefined) aUsage(usage, 'usage');
    return { kind: 'message', text, calls, ending: 'complete', usage };
  },

  /** A reply that reached the output limit. Give the text so far, or another reply to mark as cut off. */
  cutOff(partial: string | MessageReply = ''): MessageReply {
    return { ...(typeof partial === 'string' ? reply.text(partial) : partial), ending: 'cutOff' };
  },

  /** A reply that the provider's content filter stopped. */
  filtered(text?: string): MessageReply {
    return { kind: 'message', text, calls: [], ending: 'filtered' };
  },

  /** An HTTP error, in the protocol's error shape. */
  httpError(status: number, message: string, { headers, code }: Pick<HttpErrorReply, 'headers' | 'code'> = {}): Reply {
    anErrorStatus(status, "reply.httpError's status");
    return { kind: 'httpError', status, message, headers, code };
  },

  /** The connection fails before any response. */
  networkError(): Reply {
    return { kind: 'networkError' };
  },

  /** No response, until the client aborts. */
  stall(): Reply {
    return { kind: 'stall' };
  },

  /** A response of your own making. */
  raw(respond: (request: ScriptedRequest) => Response | Promise<Response>): Reply {
    aFunction(respond, "reply.raw's argument");
    return { kind: 'raw', respond };
  },
};
