import type { Answer } from '../../domain/pending.js';
import { aBoolean, anObject, aString, expecting, optional } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { defined, type Fields, fieldsOf } from '../../internal/json.js';
import { aPrompt, type Prompt, type PromptPart } from '../../transcript/prompt.js';
import { type FileLink, toPromptPart } from '../prompt-part.js';

/** A request that is the client's mistake. Its message is the response's body, which `useChat` shows as its error. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** What a request asks of the chat with this id. */
export type Ask = { id: string; body?: Fields } & (
  | { type: 'send'; messageId: string; prompt: Prompt }
  | { type: 'answer'; answers: Answer[] }
  | { type: 'messages' | 'attach' | 'stop' }
);

const ROUTES: Record<string, 'messages' | 'attach' | 'stop'> = {
  'GET messages': 'messages',
  'GET stream': 'attach',
  'DELETE stream': 'stop',
};

const anId = expecting(
  'a text of 1 to 256 characters, with no control character',
  (id) => typeof id === 'string' && /^[^\p{Cc}\p{Cs}]{1,256}$/u.test(id) && id.trim() !== '',
);
const aList = expecting('a list', Array.isArray);

export async function readRequest(request: Request, maxBodyBytes: number): Promise<Ask> {
  const text = request.method === 'POST' ? await readBody(request, maxBodyBytes) : undefined;
  try {
    return text === undefined ? readRoute(request) : readPost(JSON.parse(text));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(400, error instanceof SyntaxError ? 'The body must be JSON.' : messageOf(error));
  }
}

function readRoute({ method, url }: Request): Ask {
  const [, encoded = '', last] = /\/([^/]+)\/(\w+)\/?$/.exec(new URL(url).pathname) ?? [];
  const type = ROUTES[`${method} ${last}`];
  if (!type) throw new Refusal(404, 'The chat serves POST, GET ID/messages, GET ID/stream and DELETE ID/stream.');
  const id = decodeURIComponent(encoded);
  anId(id, "The chat's id");
  return { type, id };
}

async function readBody({ headers, body }: Request, maxBytes: number): Promise<string> {
  // Another site's form can post with the user's cookies, but not with this type.
  if (!/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
    throw new Refusal(415, 'The content-type must be application/json.');
  }
  let bytes = 0;
  const counted = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.byteLength;
      if (bytes <= maxBytes) controller.enqueue(chunk);
      else controller.error();
    },
  });
  try {
    // To cancel the body would reset the connection before the client has our answer.
    return await new Response(body?.pipeThrough(counted, { preventCancel: true })).text();
  } catch {
    if (bytes <= maxBytes) throw new Refusal(400, 'The body broke off.');
    throw new Refusal(413, `The body is over ${maxBytes} bytes; send less, or only the last message.`);
  }
}

/** Only the last message counts, since the thread has the others. */
function readPost(given: unknown): Ask {
  anObject(given, 'The body');
  const body = given as Fields;
  anId(body.id, 'id');
  if (body.message == null) aList(body.messages, 'messages');
  const last = body.message ?? (body.messages as unknown[]).at(-1);
  anObject(last, 'The last message');
  const { id, role, parts } = last as { id: string; role: unknown; parts: Fields[] };
  aList(parts, 'message.parts');
  for (const [at, part] of parts.entries()) anObject(part, `message.parts[${at}]`);

  const chat = { id: body.id as string, body };
  if (role === 'assistant') return { type: 'answer', ...chat, answers: parts.flatMap(answerIn) };
  if (role !== 'user') throw new TypeError('message.role must be "user", or "assistant" to answer an approval.');
  anId(id, 'message.id');
  return { type: 'send', ...chat, messageId: id, prompt: promptOf(parts) };
}

/** The part's `input` is not read, so a call runs as it was shown. */
function answerIn({ state, approval }: Fields, at: number): Answer[] {
  if (state !== 'approval-responded') return [];
  const { id, approved, reason } = fieldsOf(approval);
  const path = `message.parts[${at}].approval`;
  aString(id, `${path}.id`);
  aBoolean(approved, `${path}.approved`);
  optional(aString)(reason, `${path}.reason`);
  return [defined({ id, ok: approved, reason }) as Answer];
}

function promptOf(given: Fields[]): Prompt {
  const parts = given.flatMap((part, at): PromptPart[] => {
    const path = `message.parts[${at}]`;
    if (part.type === 'text') {
      aString(part.text, `${path}.text`);
      return (part.text as string).trim() === '' ? [] : [{ type: 'text', text: part.text as string }];
    }
    if (part.type !== 'file') return [];
    for (const name of ['url', 'mediaType']) aString(part[name], `${path}.${name}`);
    optional(aString)(part.filename, `${path}.filename`);
    return [toPromptPart(part as unknown as FileLink)];
  });
  const [first] = parts;
  if (!first) throw new TypeError('The message has no text and no file.');
  aPrompt(parts, 'prompt');
  return parts.length === 1 && first.type === 'text' ? first.text : parts;
}
