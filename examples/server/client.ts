import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { ThreadEvent } from 'loopchart';

const RETRY_MS = 200;

/** What a page does with one ticket. It needs only `fetch`, and tries the instances in turn, as a load balancer would. */
export function ticketClient(instances: readonly string[], ticket: string, token: string) {
  let calls = 0;
  let lastEventId = '0';
  const call = (action: string, init: RequestInit): Promise<Response> =>
    fetch(`${instances[calls++ % instances.length]}/tickets/${ticket}/${action}`, {
      ...init,
      headers: { authorization: `Bearer ${token}`, 'last-event-id': lastEventId },
    });

  async function* connect(): AsyncGenerator<ThreadEvent> {
    const response = await call('events', {});
    if (response.status >= 500) return;
    if (!response.ok || !response.body) throw new Error(await response.text());
    const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { id = lastEventId, data } of frames) {
      lastEventId = id;
      yield JSON.parse(data) as ThreadEvent;
    }
  }

  return {
    post: async (action: 'messages' | 'answers' | 'cancel', body?: unknown): Promise<unknown> =>
      (await call(action, { method: 'POST', body: JSON.stringify(body) })).json(),

    /** The events that this client has not had. When a connection drops, it goes on at the next instance. */
    async *events(): AsyncGenerator<ThreadEvent> {
      for (;;) {
        try {
          yield* connect();
        } catch (error) {
          // This is how fetch reports a network failure.
          if (!(error instanceof TypeError)) throw error;
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    },
  };
}
