import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentOptions, ResumeError, type Thread, ThreadError, type ThreadOutcome } from 'loopchart';
import { z } from 'zod';
import { desk } from './desk.js';
import { HttpError, localHandler, readJson, sendJson } from './http.js';
import type { Shop } from './shop.js';

const aMessage = z.strictObject({
  text: z.string().trim().min(1),
  id: z.string().trim().min(1).optional(),
  whenBusy: z.enum(['queue', 'steer', 'reject']).optional(),
});
const anAnswer = z.strictObject({
  id: z.string().trim().min(1),
  ok: z.boolean(),
  args: z.record(z.string(), z.json()).optional(),
  reason: z.string().optional(),
});

/** Stands in for your login: a token is simply a name. Sam works at the shop. */
const USERS = new Map([
  ['Bearer alice', { id: 'alice', isStaff: false }],
  ['Bearer bob', { id: 'bob', isStaff: false }],
  ['Bearer sam', { id: 'sam', isStaff: true }],
]);

const ROUTE = /^\/tickets\/(?<customer>\w+)\/(?<ticket>[\w-]+)(?<action>\/\w+)?$/;
const ROUTES = 'Under /tickets/CUSTOMER/TICKET, the routes are GET, GET /events, POST /messages, /answers and /cancel.';
const STATUSES: Record<string, number> = { busy: 409, unknownRequest: 409, invalidArgs: 422, deleted: 410 };

export interface BackEnd {
  url: string;
  close: () => Promise<void>;
}

/** One instance of the help desk. It keeps nothing of a conversation, so any instance can serve any request. */
export async function startBackEnd(options: AgentOptions, { store, db }: Shop, port = 0): Promise<BackEnd> {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { customer, ticket, action = '' } = ROUTE.exec(request.url ?? '')?.groups ?? {};
    if (!customer) throw new HttpError(404, ROUTES);
    const caller = USERS.get(request.headers.authorization ?? '');
    if (!caller) throw new HttpError(401, 'Send the header "Authorization: Bearer alice", or bob or sam.');
    if (caller.id !== customer && !caller.isStaff) throw new HttpError(403, "That is another customer's ticket.");

    // #region routes
    // The context is the ticket's customer, whoever calls: an approval goes on with that customer's run.
    const context = { user: { id: customer }, db };
    const thread = desk.thread(`${customer}/${ticket}`, { ...options, store, context, stream: true });
    switch (`${request.method} ${action}`) {
      case 'POST /messages': {
        const { text, ...how } = await readJson(request, aMessage);
        return sendOutcome(response, await thread.send(text, how));
      }
      case 'POST /answers':
        if (!caller.isStaff) throw new HttpError(403, 'Only staff may approve a refund.');
        return sendOutcome(response, await thread.answer(await readJson(request, z.array(anAnswer).min(1))));
      case 'POST /cancel':
        return sendOutcome(response, await thread.cancel());
      case 'GET /events':
        return sendEvents(thread, request, response);
      case 'GET ': {
        const messages = (await thread.messages()).filter(({ by }) => by !== 'loop');
        return sendJson(response, 200, { ...(await thread.state()), messages });
      }
    }
    // #endregion
    throw new HttpError(404, ROUTES);
  }

  const server = createServer(localHandler((request, response) => serve(request, response).catch(toHttpError)));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** An outcome's `result` holds the system prompt, so the fields for a browser are picked by name. */
function sendOutcome(response: ServerResponse, outcome: ThreadOutcome | undefined): void {
  const { status = 'idle', text, cause, stoppedBy, requests } = outcome ?? {};
  sendJson(response, 200, { status, text, cause, stoppedBy, requests });
}

async function sendEvents(thread: Thread, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const after = Number(request.headers['last-event-id'] ?? 0);
  if (!Number.isSafeInteger(after) || after < 0) throw new HttpError(400, "Last-Event-ID must be an event's id.");
  // #region events
  const left = new AbortController();
  response.on('close', () => left.abort());
  await thread.state(); // If the database is away, the response can still say so.
  recover(thread, left.signal).catch(console.error);
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders();
  for await (const { seq, event } of thread.watch({ after, signal: left.signal })) {
    response.write(`id: ${seq}\ndata: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
  // #endregion
}

// #region recover
async function recover(thread: Thread, left: AbortSignal): Promise<void> {
  while (!left.aborted) {
    if ((await thread.state()).status === 'stalled') await thread.resume({ takeOver: false });
    await sleep(1000, undefined, { ref: false });
  }
}
// #endregion

function toHttpError(error: unknown): never {
  if (!(error instanceof ThreadError || error instanceof ResumeError)) throw error;
  const status = STATUSES[error.code];
  if (status) throw new HttpError(status, error.message);
  if (error.code !== 'store') throw error;
  console.error(error);
  throw new HttpError(503, 'The database is away; send the message again with the same id.');
}
