import { anObject, aString, type Check, expecting, listOf, oneOf } from '../internal/check.js';
import { type Fields, isRecord } from '../internal/json.js';
import type { ContentPart, Message, ToolMessage } from './message.js';

export const aRole: Check = oneOf(['system', 'developer', 'user', 'assistant', 'tool']);

/** What the OpenAI SDKs add to a reply for its reader. No request takes these. */
const FOR_THE_READER = ['annotations', 'parsed', 'parsed_arguments', 'index'];
const TEXT_TYPES: unknown[] = ['text', 'input_text', 'output_text'];

/** Gives a JSON value the shape of a message. A field that is not known stays, since some server may want it back. */
export function readMessage(value: unknown, path: string): Message {
  anObject(value, path);
  const message = withoutBlanks(value as Fields);
  aRole(message.role, `${path}.role`);
  if (message.content_parts !== undefined)
    message.content_parts = readParts(message.content_parts, `${path}.content_parts`);
  if (message.role === 'assistant') readReply(message, path);
  else if (message.role !== 'user') flatten(message, path);
  else if (Array.isArray(message.content)) message.content = readParts(message.content, `${path}.content`);
  if (message.role === 'tool' && message.parts) message.parts = readParts(message.parts as unknown[], `${path}.parts`);
  return message as unknown as Message;
}

/** The parts that a message's text was read from, if they held more than words and nobody has rewritten it since. */
export function originalParts(message: Message): Fields[] | undefined {
  const { content_parts: parts } = message as { content_parts?: Fields[] };
  return parts && textOfParts(parts) === message.content ? parts : undefined;
}

/** All that a tool's message says, if that is more than its text. */
export function partsOfResult(message: ToolMessage): ContentPart[] | undefined {
  const { content: text, parts } = message;
  if (!parts) return originalParts(message) as ContentPart[] | undefined;
  return text === '' ? parts : [{ type: 'text', text }, ...parts];
}

function textOfParts(parts: readonly Fields[]): string {
  return parts
    .flatMap(({ type, text, refusal }) => (type === 'text' ? text : type === 'refusal' ? refusal : []))
    .join('\n');
}

/** Python's SDK writes every field that a reply lacks as null. */
function withoutBlanks(fields: Fields): Fields {
  const says = ([key, value]: [string, unknown]): boolean =>
    key === 'content' || (value !== null && !FOR_THE_READER.includes(key));
  return Object.fromEntries(Object.entries(fields).filter(says));
}

function readReply(message: Fields, path: string): void {
  const { tool_calls: calls = [], refusal } = message;
  listOf(anObject)(calls, `${path}.tool_calls`);
  message.tool_calls = (calls as Fields[]).map((call, at) => readCall(call, `${path}.tool_calls[${at}]`));
  if ((calls as Fields[]).length === 0) delete message.tool_calls;
  flatten(message, path);
  if (typeof refusal === 'string' && !message.content) {
    message.content = refusal;
    delete message.refusal;
  }
  // A reply may have been empty, but one with no content at all is more likely a misspelt field.
  if (message.tool_calls) message.content ??= null;
  else if (message.content === null) message.content = '';
}

function readCall(value: Fields, path: string): Fields {
  const { custom, ...call } = withoutBlanks(value);
  // A custom tool takes free text, which every protocol can carry as one argument.
  if (isRecord(custom)) call.function = { name: custom.name, arguments: { input: custom.input } };
  anObject(call.function, `${path}.function`);
  const { arguments: args = '{}', ...named } = withoutBlanks(call.function as Fields);
  // Ollama's and Mistral's SDKs hold arguments as an object.
  const text = isRecord(args) ? JSON.stringify(args) : args;
  return { ...call, type: 'function', function: { ...named, arguments: text } };
}

/** Only a user's content is a list of parts here. Parts that hold more than words are kept beside their text. */
function flatten(message: Fields, path: string): void {
  if (!Array.isArray(message.content)) return;
  const parts = readParts(message.content, `${path}.content`);
  message.content = textOfParts(parts);
  const isOnlyWords = (part: Fields): boolean =>
    (part.type === 'text' || part.type === 'refusal') && Object.keys(part).length === 2;
  if (!parts.every(isOnlyWords)) message.content_parts = parts;
}

function readParts(parts: unknown, path: string): Fields[] {
  listOf(anObject)(parts, path);
  return (parts as Fields[]).map((part, at) => readPart(withoutBlanks(part), `${path}[${at}]`));
}

function readPart(part: Fields, path: string): Fields {
  const { type } = part;
  if (TEXT_TYPES.includes(type)) {
    aString(part.text, `${path}.text`);
    return { ...part, type: 'text' };
  }
  if (type === 'image_url') {
    // Mistral's SDK gives the URL bare.
    const image = typeof part.image_url === 'string' ? { url: part.image_url } : part.image_url;
    expecting('an object with a url', (value) => isRecord(value) && typeof value.url === 'string')(
      image,
      `${path}.image_url`,
    );
    return { ...part, image_url: image };
  }
  if (type === 'file' || type === 'input_audio') anObject(part[type], `${path}.${type}`);
  return part;
}
