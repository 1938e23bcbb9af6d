import { aFunction, anIntegerFrom, expecting, oneOf, shape } from '../../internal/check.js';
import { type Fields, isSameJson } from '../../internal/json.js';
import { describe } from '../../internal/text.js';
import { ResumeError } from '../../stores/resume-error.js';
import type { SendOptions } from '../../threads/options.js';
import type { Thread } from '../../threads/thread.js';
import { ThreadError } from '../../threads/thread-error.js';
import type { RunContext } from '../../transcript/run.js';
import { installedVersion } from './chunks.js';
import { type Conversation, readConversation } from './conversation.js';
import { eventStream } from './event-stream.js';
import { type Following, follow } from './follow.js';
import { chatMessages } from './messages.js';
import { type Ask, Refusal, readRequest } from './read-request.js';
import { SERVER_FAILED } from './reply-writer.js';

/**
 * Gives the thread of a chat, or a `Response` that refuses the request, or nothing for a 404. The client chooses `id`,
 * so this is where to check that the chat is the user's. `body` is a POST's JSON, which has been read.
 */
export type FindThread = (
  request: Request,
  id: string,
  body?: Fields,
) => Thread | Response | undefined | Promise<Thread | Response | undefined>;

type Eventual<Value> = Value | Promise<Value>;

/** How `chatHandler` serves. */
export interface ChatHandlerOptions {
  /** What a message does while a run is under way, as in `thread.send`. */
  whenBusy?: SendOptions['whenBusy'];
  /**
   * Gives the `context` for a request's message or answer, in place of the thread's. Use it where several people share a
   * chat, since the thread's own `context` also serves the work that others have left.
   */
  contextFor?: (request: Request, id: string, body?: Fields) => Eventual<RunContext>;
  /** The largest body; 16 MiB by default. */
  maxBodyBytes?: number;
  /** The major version of the page's `ai` package; that of the server's by default. */
  clientVersion?: 6 | 7;
  /** Is given each run, for a host that would otherwise end it with its response, such as `after` of Next.js. */
  waitUntil?: (work: Promise<unknown>) => unknown;
  /** Hears of a failure that comes once a response has begun. By default it goes to `console.error`. */
  onError?: (error: unknown) => unknown;
}

const someOptions = shape({
  whenBusy: oneOf(['queue', 'steer', 'reject']),
  contextFor: aFunction,
  maxBodyBytes: anIntegerFrom(1),
  clientVersion: expecting('6 or 7', (version) => version === 6 || version === 7),
  waitUntil: aFunction,
  onError: aFunction,
});

const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

/**
 * Serves `useChat` from threads. Route every method of the chat's path, and of the paths under it, to the handler.
 *
 * @example
 * const handler = chatHandler(async (request, id) => support.thread(`${await userOf(request)}/${id}`, options));
 * export { handler as DELETE, handler as GET, handler as POST };
 */
export function chatHandler(
  findThread: FindThread,
  options: ChatHandlerOptions = {},
): (request: Request) => Promise<Response> {
  aFunction(findThread, "chatHandler's first argument");
  someOptions(options, 'options');
  const {
    whenBusy,
    contextFor,
    maxBodyBytes = 16 * 2 ** 20,
    clientVersion,
    waitUntil,
    onError = console.error,
  } = options;

  function explain(error: unknown): string {
    const refusal = refusalOf(error);
    if (!refusal) onError(error);
    return refusal?.message ?? SERVER_FAILED;
  }

  async function serve(request: Request): Promise<Response> {
    const ask = await readRequest(request, maxBodyBytes);
    const thread = await findThread(request, ask.id, ask.body);
    if (!thread) throw new Refusal(404, 'There is no such chat.');
    if (!('watch' in thread)) return thread;
    if (ask.type === 'messages') return Response.json(await chatMessages(thread), { headers: PRIVATE });
    if (ask.type === 'stop') await thread.cancel();
    if (ask.type === 'stop') return new Response(null, { status: 204, headers: PRIVATE });

    const version = clientVersion ?? (await installedVersion());
    const context =
      ask.type === 'send' || ask.type === 'answer' ? await contextFor?.(request, ask.id, ask.body) : undefined;
    const conversation = await readConversation(thread);
    const following = followingOf(ask, thread, conversation, { whenBusy, context });
    if (!following) return new Response(null, { status: 204, headers: PRIVATE });
    const left = new AbortController();
    const host = { version, waitUntil, explain, signal: AbortSignal.any([request.signal, left.signal]) };
    return eventStream(follow(thread, conversation, following, host), () => left.abort());
  }

  return (request) =>
    serve(request).catch((error: unknown) => {
      const refusal = refusalOf(error);
      if (!refusal) throw error;
      return new Response(refusal.message, { status: refusal.status, headers: PRIVATE });
    });
}

function followingOf(
  ask: Ask,
  thread: Thread,
  { exchanges, requests, isBusy }: Conversation,
  { whenBusy, context }: SendOptions,
): Following | undefined {
  if (ask.type === 'send') {
    const { messageId, prompt } = ask;
    const known = exchanges.find(({ id }) => id === messageId);
    if (!known) return { messageId, act: () => thread.send(prompt, { id: messageId, whenBusy, context }) };
    if (isSameJson(known.prompt, prompt)) return { messageId };
    throw new Refusal(409, `The message ${describe(messageId)} cannot be edited; send a new one.`);
  }
  if (ask.type === 'answer') {
    // A page sends its earlier answers again.
    const answers = ask.answers.filter((answer) => requests.some(({ id }) => id === answer.id));
    const asking = exchanges.findLast(({ events }) => events);
    if (!asking || answers.length === 0) throw new Refusal(409, NOT_OPEN);
    return { messageId: asking.id, isContinuation: true, act: () => thread.answer(answers, { context }) };
  }
  const latest = exchanges.at(-1);
  return latest && isBusy ? { messageId: latest.id } : undefined;
}

const NOT_OPEN = 'The message answers no open request; reload the chat to see how it stands.';

/** The failures that are the client's to mend. A thread's own words would tell the client its id. */
function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof ResumeError && error.code === 'unknownRequest') return new Refusal(409, NOT_OPEN);
  if (error instanceof TypeError && error.message.startsWith('prompt[')) return new Refusal(415, error.message);
  if (!(error instanceof ThreadError)) return undefined;
  if (error.code === 'busy') return new Refusal(409, 'The chat is busy, so the message was not taken.');
  return error.code === 'tooLarge' ? new Refusal(413, error.message) : undefined;
}
