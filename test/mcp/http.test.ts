import { randomUUID } from 'node:crypto';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, it, onTestFinished } from 'vitest';
import { eventually } from '../node/workspace.js';
import { connect, listen } from './servers.js';

/** The everything server's own HTTP command listens on every interface, so it is mounted on loopback here. */
async function everything() {
  const { server, cleanup } = createEverything();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  onTestFinished(() => cleanup(transport.sessionId));
  const responses = [];
  const listener = await listen((request, response) => {
    responses.push(response);
    void transport.handleRequest(request, response);
  });
  return { ...listener, responses };
}

it('sends its headers with every request, and ends its session on closing', async () => {
  const { url, responses } = await everything();
  const { execute, close } = await connect({ all: { type: 'http', url, headers: { Authorization: 'Bearer t' } } });
  expect(await execute('all_get-sum', { a: 2, b: 3 })).toEqual({ output: 'The sum of 2 and 3 is 5.', isError: false });
  await close();
  expect(new Set(responses.map(({ req }) => req.headers.authorization))).toEqual(new Set(['Bearer t']));
  expect(responses.at(-1).req.method).toBe('DELETE');
  await eventually(() => expect(responses.filter(({ closed }) => !closed)).toEqual([]));
});

it('gives an error result when the server dies mid-call', async () => {
  const { url, responses, kill } = await everything();
  const { execute } = await connect({ all: { url } });
  const posts = () => responses.filter(({ req }) => req.method === 'POST');
  const before = posts().length;
  const call = execute('all_trigger-long-running-operation', { duration: 100, steps: 1 });
  await eventually(() => expect(posts()[before].headersSent).toBe(true));
  kill();
  expect(await call).toEqual({ output: expect.stringMatching(/"all" failed: .*connection was lost/), isError: true });
  expect((await execute('all_echo', { message: 'hi' })).output).toContain('ECONNREFUSED');
});

it('names a server that refuses, without the credential that it quotes', async () => {
  const { url } = await listen((_, response) => response.writeHead(403).end('token-1234567 has expired'));
  const error = await connect({ crm: { url, headers: { Authorization: 'Bearer token-1234567' } } }).catch((e) => e);
  expect(error.message).toMatch(/"crm" failed to start: HTTP 403.*\[redacted:credential] has expired/);
});

it('gives up on a server that never answers, and hangs up', async () => {
  const open = new Set();
  const { url } = await listen((_, response) => open.add(response.on('close', () => open.delete(response))));
  await expect(connect({ crm: { url } }, { startTimeoutMs: 200 })).rejects.toThrow('not ready within 200 ms');
  await eventually(() => expect(open.size).toBe(0));
});
