import { EDITED } from '../domain/tool-result.js';
import { isRecord, tryParse } from '../internal/json.js';
import { memoized } from '../internal/memoized.js';
import { excerpt } from '../internal/text.js';
import type { ContentPart, Message, MessageToolCall, ToolMessage } from './message.js';
import { partsOf, sizeOf, sizeOfPart } from './size.js';

const HIDDEN_RESULT = '[This result is hidden, to fit the context window.]';
const HIDDEN_ATTACHMENT: ContentPart = { type: 'text', text: '[An attachment is hidden, to fit the context window.]' };
/** How much of an error, and of an edit, a hidden result keeps. */
const ERROR_CHARS = 100;
const EDIT_CHARS = 300;

/** A tool's message without its result, or a person's without its attachments. It is the same object each time. */
export const hidden = memoized((message: Message) => shorterOf(message, hide(message)));

/** The same for an error result. Its call stays in the view, and must not pass for one that worked. */
export const hiddenError = memoized((message: ToolMessage) =>
  shorterOf(message, hideResult(message, `\nIt was an error: ${excerpt(message.content, ERROR_CHARS)}`)),
);

function hide(message: Message): Message {
  if (message.role === 'tool') return hideResult(message);
  return message.role === 'user' ? withoutAttachments(message) : message;
}

/** A person's edit stays too, since the call shows the model's own arguments. */
function hideResult({ tool_call_id, content }: ToolMessage, note = ''): Message {
  const at = content.lastIndexOf(EDITED);
  const edit = at < 0 ? '' : excerpt(content.slice(at), EDIT_CHARS);
  return { role: 'tool', tool_call_id, content: HIDDEN_RESULT + note + edit };
}

export function withoutAttachments(message: Message): Message {
  const parts = partsOf(message);
  if (parts.every(({ type }) => type === 'text')) return message;
  return withParts(
    message,
    parts.map((part) => (part.type === 'text' ? part : HIDDEN_ATTACHMENT)),
  );
}

/** Cuts a message's content, and each call's arguments, to about this many characters. */
export function cutMessage(message: Message, chars: number): Message {
  if (sizeOf(message) <= chars) return message;
  const parts = partsOf(message);
  const share = Math.floor(chars / parts.length);
  const cutPart = (part: ContentPart): ContentPart => {
    if (part.type === 'text') return { type: 'text', text: cutText(part.text, share) };
    return sizeOfPart(part) > share ? HIDDEN_ATTACHMENT : part;
  };
  const cut = message.content ? withParts(message, parts.map(cutPart)) : message;
  if (cut.role !== 'assistant' || !cut.tool_calls) return shorterOf(message, cut);
  return shorterOf(message, { ...cut, tool_calls: cut.tool_calls.map((call) => cutCall(call, chars)) });
}

/** Keeps the start and the end, since a command's verdict is mostly in its last lines. */
export function cutText(text: string, chars: number): string {
  const note = `\n[${text.length - chars} characters were cut here, to fit the context window.]\n`;
  if (text.length <= chars + note.length) return text;
  const start = Math.ceil(chars * 0.6);
  return `${text.slice(0, start)}${note}${text.slice(text.length - (chars - start))}`.toWellFormed();
}

/** Servers parse a call's arguments, so they stay an object. */
function cutCall(call: MessageToolCall, chars: number): MessageToolCall {
  const args = tryParse(call.function.arguments);
  if (!isRecord(args)) return call;
  const fields = Object.entries(args).map(([key, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const cut = cutText(text, chars);
    return [key, cut === text ? value : cut];
  });
  return { ...call, function: { ...call.function, arguments: JSON.stringify(Object.fromEntries(fields)) } };
}

function withParts(message: Message, parts: ContentPart[]): Message {
  if (message.role === 'user' && Array.isArray(message.content)) return { ...message, content: parts };
  const content = textIn(parts);
  if (message.role !== 'tool') return { ...message, content };
  const attached = parts.filter(({ type }) => type !== 'text');
  return { role: 'tool', tool_call_id: message.tool_call_id, content, ...(attached.length > 0 && { parts: attached }) };
}

export function textIn(parts: readonly ContentPart[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

function shorterOf(message: Message, changed: Message): Message {
  return sizeOf(changed) < sizeOf(message) ? changed : message;
}
