import { readUIMessageStream } from 'ai';
import { defined } from '../../internal/json.js';
import type { Thread } from '../../threads/thread.js';
import { type Chunk, installedVersion } from './chunks.js';
import { type Exchange, readConversation } from './conversation.js';
import type { ChatMessage } from './data.js';
import { ReplyWriter } from './reply-writer.js';

/**
 * A thread's conversation, for the `messages` of `useChat`. A reply that is under way is left out, since `resume: true`
 * streams it from its start.
 */
export async function chatMessages(thread: Thread): Promise<ChatMessage[]> {
  const [{ exchanges, isBusy }, version] = await Promise.all([readConversation(thread), installedVersion()]);
  const messages: ChatMessage[] = [];
  for (const [at, exchange] of exchanges.entries()) {
    const { id, events } = exchange;
    const next = exchanges[at + 1];
    messages.push(userMessage(exchange));
    if (events && (next || !isBusy)) {
      messages.push(await replyOf(new ReplyWriter(version).start(id, events, next?.events)));
    }
  }
  return messages;
}

function userMessage({ id, prompt }: Exchange): ChatMessage {
  const parts = typeof prompt === 'string' ? [{ type: 'text', text: prompt } as const] : prompt;
  return {
    id,
    role: 'user',
    parts: parts.map((part) => {
      if (part.type === 'text') return part;
      const url = part.url ?? `data:${part.mimeType};base64,${part.data}`;
      return defined({ type: 'file', mediaType: part.mimeType, filename: part.name, url });
    }),
  };
}

/** The AI SDK's own reader adds the chunks up, so a reply looks the same after a reload. */
async function replyOf(chunks: readonly Chunk[]): Promise<ChatMessage> {
  const stream = new ReadableStream<Chunk>({
    start(controller) {
      for (const chunk of withoutDiscarded(chunks)) controller.enqueue(chunk);
      controller.close();
    },
  });
  let reply: ChatMessage | undefined;
  for await (const soFar of readUIMessageStream<ChatMessage>({ stream, terminateOnError: true })) reply = soFar;
  return reply as ChatMessage;
}

function withoutDiscarded(chunks: readonly Chunk[]): Chunk[] {
  const kept: Chunk[] = [];
  for (const chunk of chunks) {
    if (chunk.type === 'data-discard') kept.length = kept.findLastIndex(({ type }) => type === 'start-step') + 1;
    else kept.push(chunk);
  }
  return kept;
}
