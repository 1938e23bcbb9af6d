import { createParser } from 'eventsource-parser';
import { isRecord, tryParse } from '../internal/json.js';
import type { ModelReply } from '../transcript/reply.js';
import type { ReplyReader } from './protocol.js';
import { brokenReply, isErrorBody, serverError } from './server-error.js';

/** Turns the text of a body into a reply, however the text is split. */
interface BodyParser {
  /** Says whether the text moved the reply on. */
  feed(text: string): boolean;
  /** Nothing of use can follow. */
  isFinished(): boolean;
  finish(): ModelReply;
}

const SNIFF_CHARS = 'event:'.length;
const MAX_STRAY_CHARS = 2 ** 16;
const KEEP_ALIVE = /^\s*(:.*|null|\W{0,2}(ping|pong|keep.?alive|heartbeat)\b[^{]*)?$/i;

/** Goes by how the body begins, because servers stream when not asked, do not when asked, and mislabel both. */
export function bodyParser(reader: ReplyReader): BodyParser {
  let head = '';
  let parser: BodyParser | undefined;
  const choose = (): BodyParser => (/^(:|data|event|id:|retry|error:)/.test(head) ? eventsParser : jsonParser)(reader);
  return {
    feed(text) {
      if (parser) return parser.feed(text);
      head = (head + text).trimStart();
      if (head.length < SNIFF_CHARS) return false;
      parser = choose();
      return parser.feed(head);
    },
    isFinished: () => parser?.isFinished() ?? false,
    finish() {
      if (!parser) (parser = choose()).feed(head);
      return parser.finish();
    },
  };
}

function failure(reader: ReplyReader, error: unknown): Error {
  if (isRecord(error)) reader.readUsage(error);
  return serverError(error);
}

function jsonParser(reader: ReplyReader): BodyParser {
  let text = '';
  return {
    feed(piece) {
      text += piece;
      return piece.trim() !== '';
    },
    isFinished: () => false,
    finish() {
      if (text === '') throw brokenReply('the reply has an empty body');
      const parsed = tryParse(text);
      const body: unknown = Array.isArray(parsed) && parsed.length === 1 ? parsed[0] : parsed;
      if (!isRecord(body)) throw brokenReply(`the reply is not a whole JSON object: ${text}`);
      if (isErrorBody(body)) throw failure(reader, body);
      return reader.readBody(body);
    },
  };
}

function eventsParser(reader: ReplyReader): BodyParser {
  let sawDone = false;
  let hasMoved = false;
  let strayText = '';
  const isFinished = (): boolean => sawDone || reader.isFinished;

  // To skip it could drop a piece from the middle of a call's arguments, or an error in plain words.
  const onDamage = (text: string): void => {
    if (!reader.isWhole) throw brokenReply(`the stream has an event that is cut off or no JSON: ${text}`);
  };

  const onData = (data: string, name: string | undefined): void => {
    if (isFinished()) return;
    // A parse that fails costs more than all of a short stream's other events, so the usual ones are not tried.
    const event = data === '[DONE]' ? undefined : tryParse(data);
    if (name === 'error' || (isRecord(event) && isErrorBody(event))) throw failure(reader, event ?? data);
    if (isRecord(event)) hasMoved = reader.readEvent(event, name) || hasMoved;
    // With no blank line between them, several events arrive as one.
    else if (data.includes('\n')) for (const line of data.split('\n')) onData(line, name);
    else if (data.trim() === '[DONE]') sawDone = true;
    else if (!KEEP_ALIVE.test(data) && !KEEP_ALIVE.test(name ?? 'message')) onDamage(data);
  };

  const parser = createParser({
    onEvent: ({ data, event }) => onData(data, event),
    onError({ field, value = '', line = '' }) {
      if (isFinished()) return;
      if (field === 'error') throw failure(reader, tryParse(value) ?? value);
      if (field !== undefined && !KEEP_ALIVE.test(line)) strayText += `${line}\n`;
      if (strayText.length > MAX_STRAY_CHARS) throw brokenReply(`the stream is not made of events: ${strayText}`);
    },
  });

  return {
    feed(text) {
      hasMoved = false;
      parser.feed(text);
      return hasMoved;
    },
    isFinished,
    finish() {
      // The last event may lack its blank line.
      parser.feed('\n\n');
      // A proxy that fails midway writes its error as bare JSON.
      const stray = strayText && tryParse(strayText);
      if (typeof stray === 'object' && stray !== null) throw failure(reader, stray);
      if (strayText.includes('{')) throw brokenReply(`the stream has a line that is no event: ${strayText}`);
      return reader.finish(sawDone);
    },
  };
}
