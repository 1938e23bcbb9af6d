import { type Fields, isRecord } from '../internal/json.js';
import type { MessageToolCall } from '../transcript/message.js';
import type { HttpErrorReply, MessageReply, ScriptedRequest } from './reply.js';

/** How one wire protocol judges requests and encodes replies. */
export interface Wire {
  /** The end of the URL path that this protocol is served on. */
  path: string;
  /** Why a strict server would refuse the request. */
  fault(request: ScriptedRequest): string | undefined;
  message(reply: MessageReply, request: ScriptedRequest, index: number): Response;
  error(reply: Omit<HttpErrorReply, 'kind'>): Response;
}

/** A reply's calls, with their ids settled and their arguments as text. `index` is the request's. */
export function callsOf({ calls }: MessageReply, index: number): MessageToolCall[] {
  return calls.map(({ name, args = {}, id }, position) => ({
    id: id ?? `call_${index}_${position}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
}

/** How a reply ends. Each protocol has its own word for each way. */
export function endingOf({ ending, calls }: MessageReply): MessageReply['ending'] | 'calls' {
  return ending === 'complete' && calls.length > 0 ? 'calls' : ending;
}

/** Server-sent events. One that has a `type` is named by it, and a string is sent as it stands. */
export function eventStream(events: (Fields | string)[]): Response {
  const frames = events.map((event) => {
    if (!isRecord(event)) return `data: ${event}\n\n`;
    return `${typeof event.type === 'string' ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
  });
  return new Response(frames.join(''), { headers: { 'content-type': 'text/event-stream' } });
}

/** Short, so that clients must join them as they do with a real server. */
export function inFragments(text = ''): string[] {
  return text.match(/.{1,8}/gsu) ?? [];
}
