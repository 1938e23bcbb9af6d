import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, it } from 'vitest';
import { eventually } from '../node/workspace.js';
import { connect, listen } from './servers.js';

/** The official server, with a session for each client. A test makes it forget them, or answer in its place. */
async function forgetful({ refusal = [404, 'Session not found'], sessionIdGenerator = randomUUID } = {}) {
  const state = { known: new Map(), starts: 0, payments: 0, open: new Set(), intercept: undefined, onPay: undefined };
  async function handle(request, response) {
    state.open.add(response.on('close', () => state.open.delete(response)));
    const id = request.headers['mcp-session-id'];
    if (state.intercept?.(request, response)) return;
    if (id && !state.known.has(id)) return response.writeHead(refusal[0]).end(refusal[1]);
    if (id) return state.known.get(id).handleRequest(request, response);
    state.starts++;
    const server = new McpServer({ name: 'bank', version: '1' });
    server.registerTool('pay', {}, async () => {
      state.payments++;
      await state.onPay?.();
      return { content: [{ type: 'text', text: 'paid' }] };
    });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: sessionIdGenerator || undefined,
      onsessioninitialized: (given) => void state.known.set(given, transport),
    });
    await server.connect(transport);
    return transport.handleRequest(request, response);
  }
  const { url } = await listen((request, response) => void handle(request, response));
  const { execute, close } = await connect({ bank: { url } });
  return { state, close, pay: async () => (await execute('bank_pay')).output };
}

it.each([
  [404, 'Not Found'],
  [400, 'Bad Request: No valid session ID provided'],
])('starts one new session for the calls that follow a %i, each time', async (...refusal) => {
  const { state, pay, close } = await forgetful({ refusal });
  for (const round of [1, 2]) {
    state.known.clear();
    expect(await pay()).toMatch(/probably did not run.*"bank" has expired/);
    expect(await Promise.all([pay(), pay(), pay()])).toEqual(['paid', 'paid', 'paid']);
    expect(state).toMatchObject({ starts: 1 + round, payments: 3 * round });
  }
  await close();
  await eventually(() => expect(state.open.size).toBe(0));
});

it('never repeats a call whose session ended while it ran', async () => {
  const { state, pay } = await forgetful();
  state.intercept = ({ method }, response) => {
    if (method !== 'POST') return false;
    state.intercept = undefined;
    state.payments++;
    state.known.clear();
    return response.writeHead(404).end('Session not found');
  };
  expect(await pay()).toContain('has expired');
  expect(state.payments).toBe(1);
});

it('lets a call that is open on the old session finish', async () => {
  const { state, pay } = await forgetful();
  let finish;
  state.onPay = () => new Promise((resolve) => (finish = resolve));
  const slow = pay();
  await eventually(() => expect(state.payments).toBe(1));
  state.onPay = undefined;
  state.known.clear();
  await pay();
  expect(await pay()).toBe('paid');
  finish();
  expect(await slow).toBe('paid');
});

it('runs nothing while no session can be started, and tries again at the next call', async () => {
  const { state, pay } = await forgetful();
  state.known.clear();
  await pay();
  state.intercept = (_, response) => response.writeHead(503).end('starting');
  expect(await pay()).toMatch(/^The call was not run, .* failed to start a new session: HTTP 503/);
  state.intercept = undefined;
  expect([await pay(), state.payments]).toEqual(['paid', 1]);
});

it('hangs up on closing while a new session is starting', async () => {
  const { state, pay, close } = await forgetful();
  state.known.clear();
  await pay();
  let isAsked = false;
  state.intercept = ({ method }) => method === 'POST' && (isAsked = true);
  const call = pay();
  await eventually(() => expect(isAsked).toBe(true));
  await close();
  expect(await call).toContain('The call was not run');
  await eventually(() => expect(state.open.size).toBe(0));
});

it.each([
  ['a 500', 500, randomUUID],
  ['a 400 about something else', 400, randomUUID],
  ['a 404 from a server that has no sessions', 404, false],
])('does not take %s for an expiry', async (_, status, sessionIdGenerator) => {
  const { state, pay } = await forgetful({ sessionIdGenerator });
  state.intercept = (_request, response) => response.writeHead(status).end('no');
  for (const output of [await pay(), await pay()]) expect(output).toContain('may have had part of its effect');
});
