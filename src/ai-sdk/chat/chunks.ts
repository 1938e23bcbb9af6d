import { asSchema, type InferUIMessageChunk, uiMessageChunkSchema } from 'ai';
import type { ChatData, ChatMessage } from './data.js';

/** A piece of the stream that `useChat` reads. */
export type Chunk = InferUIMessageChunk<ChatMessage>;

/** The major version of the AI SDK that reads the chunks. Version 6 fails on those that 7 added. */
export type ClientVersion = 6 | 7;

export function data<Name extends keyof ChatData>(name: Name, value: ChatData[Name], id?: string): Chunk {
  return { type: `data-${name}`, id, data: value } as Chunk;
}

export const stateChunk = (state: ChatData['state']['state']): Chunk => data('state', { state }, 'state');

export async function installedVersion(): Promise<ClientVersion> {
  const result = await asSchema(uiMessageChunkSchema).validate?.({ type: 'reset-step' });
  return result?.success ? 7 : 6;
}
