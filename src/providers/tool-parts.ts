import type { ContentPart, Message, ToolMessage } from '../transcript/message.js';
import { attachmentOf } from '../transcript/prompt.js';
import type { Provider } from './provider.js';

type Carrier = Pick<Provider, 'name' | 'accepts' | 'readsToolParts'>;

interface Fitted {
  result: ToolMessage;
  /** The message that carries the parts, where a result cannot. */
  after?: Message;
}

// Request writers know a message by its identity, and an image is too large to encode again at every turn.
const fitted = new WeakMap<ToolMessage, Map<string, Fitted>>();

/** Puts tools' images and files where this provider can carry them, and names those that it cannot. */
export function withToolParts(messages: readonly Message[], provider: Carrier): readonly Message[] {
  const sent: Message[] = [];
  const waiting: Message[] = [];
  for (const message of messages) {
    // Nothing may come between the results of one reply.
    if (message.role !== 'tool') sent.push(...waiting.splice(0));
    const { result, after } =
      message.role === 'tool' && message.parts ? fit(message, provider) : { result: message, after: undefined };
    sent.push(result);
    if (after) waiting.push(after);
  }
  return sent.concat(waiting);
}

function fit(message: ToolMessage, provider: Carrier): Fitted {
  const byProvider = fitted.get(message) ?? new Map<string, Fitted>();
  const known = byProvider.get(provider.name) ?? fitAnew(message, provider);
  fitted.set(message, byProvider.set(provider.name, known));
  return known;
}

function fitAnew({ parts = [], ...plain }: ToolMessage, provider: Carrier): Fitted {
  const carried: ContentPart[] = [];
  for (const part of parts) {
    const attachment = attachmentOf(part);
    if (!attachment || (provider.accepts?.(attachment) ?? true)) carried.push(part);
    else
      plain.content += `\n[The tool also gave ${attachment.mimeType ?? attachment.type}, which cannot be shown here.]`;
  }
  if (carried.length === 0) return { result: plain };
  if (provider.readsToolParts) return { result: { ...plain, parts: carried } };
  return { result: plain, after: { role: 'user', content: apartFromResult(plain.tool_call_id, carried) } };
}

/** A tool's parts as they stand in a user's turn, where a model would take them for the user's. */
export function apartFromResult(callId: string, parts: ContentPart[]): ContentPart[] {
  const text = `This came with the result of the tool call ${callId}. It is not from the user.`;
  return [{ type: 'text', text }, ...parts];
}
