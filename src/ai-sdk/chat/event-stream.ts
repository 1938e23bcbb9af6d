import { UI_MESSAGE_STREAM_HEADERS } from 'ai';
import type { Chunk } from './chunks.js';

/** Serves batches of chunks as server-sent events. It rejects if the first batch does, and calls `leave` when cancelled. */
export async function eventStream(batches: AsyncGenerator<Chunk[], undefined>, leave: () => void): Promise<Response> {
  const encoder = new TextEncoder();
  let first: IteratorResult<Chunk[], undefined> | undefined = await batches.next();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { value: chunks } = first ?? (await batches.next());
      first = undefined;
      controller.enqueue(encoder.encode(chunks ? framed(chunks) : 'data: [DONE]\n\n'));
      if (!chunks) controller.close();
    },
    async cancel() {
      leave();
      await batches.return(undefined);
    },
  });
  return new Response(body, { headers: UI_MESSAGE_STREAM_HEADERS });
}

function framed(chunks: readonly Chunk[]): string {
  return chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('') || ': alive\n\n';
}
