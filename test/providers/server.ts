import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const CHAT_OK = { choices: [{ message: { role: 'assistant', content: 'ok' }, finish_reason: 'stop' }] };

/** A scripted server on loopback, which records what it is sent. */
export async function serve(answer = (response) => response.end(JSON.stringify(CHAT_OK))) {
  const requests = [];
  const record = async (request, response) => {
    const seen = { url: request.url, headers: request.headers, body: JSON.parse(await text(request)) };
    requests.push(seen);
    answer(response, seen);
  };
  const server = createServer((request, response) => void record(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, origin: `http://127.0.0.1:${port}`, requests };
}
