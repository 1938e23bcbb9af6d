import { anObject, aString, type Check, expecting, listOf, someText } from '../internal/check.js';
import { isRecord, toJson } from '../internal/json.js';
import type { Message, MessageToolCall } from './message.js';
import { aRole, readMessage } from './read-message.js';

/**
 * Checks a history that any program may have written, and gives a JSON copy in our one shape.
 * To read the copy again changes nothing.
 */
export function readHistory(value: unknown, path: string): Message[] {
  expecting('a list', Array.isArray)(value, path);
  const copies = Array.from(value as unknown[], (message) => toJson(message));
  for (const at of copies.keys()) modernize(copies[at], copies[at + 1], `function_${at}`);
  const messages = copies.map((message, at) => readMessage(message, `${path}[${at}]`));
  aHistory(messages, path);
  return messages;
}

/** Before there were tools, a reply had one `function_call`, and a message of the role `function` answered it. */
function modernize(reply: unknown, result: unknown, id: string): void {
  if (!isRecord(reply) || !isRecord(reply.function_call) || !isRecord(result) || result.role !== 'function') return;
  Object.assign(reply, { tool_calls: [{ id, function: reply.function_call }], function_call: null });
  Object.assign(result, { role: 'tool', tool_call_id: id, content: result.content ?? '' });
}

const aCall: Check = (value, path) => {
  anObject(value, path);
  const call = value as MessageToolCall;
  someText(call.id, `${path}.id`);
  anObject(call.function, `${path}.function`);
  aString(call.function.name, `${path}.function.name`);
  aString(call.function.arguments, `${path}.function.arguments`);
};

const aMessage: Check = (value, path) => {
  anObject(value, path);
  const message = value as Message;
  aRole(message.role, `${path}.role`);
  const calls = message.role === 'assistant' ? message.tool_calls : undefined;
  if (calls != null) {
    listOf(aCall)(calls, `${path}.tool_calls`);
    if (calls.length === 0) throw new TypeError(`${path}.tool_calls is empty; leave it out.`);
    if (new Set(calls.map(({ id }) => id)).size < calls.length)
      throw new TypeError(`${path}.tool_calls repeats an id.`);
  }
  if (Array.isArray(message.content)) listOf(anObject)(message.content, `${path}.content`);
  else if (typeof message.content !== 'string' && !calls) {
    throw new TypeError(`${path}.content must be a string or a list of parts.`);
  }
};

/** Refuses a transcript that a server would: each tool call needs exactly one result, straight after it. */
export const aHistory: Check = (value, path) => {
  listOf(aMessage)(value, path);
  let open = new Set<string>();
  const refuseOpenCalls = (): void => {
    const [id] = open;
    if (id === undefined) return;
    throw new TypeError(`${path} has no result for tool call "${id}"; pass the result.messages of a run that ended.`);
  };
  for (const [index, message] of (value as Message[]).entries()) {
    if (message.role !== 'tool') {
      refuseOpenCalls();
      open = new Set(message.role === 'assistant' ? message.tool_calls?.map((call) => call.id) : []);
    } else if (!open.delete(message.tool_call_id)) {
      throw new TypeError(`${path}[${index}] is a tool result that answers no open call; remove it.`);
    }
  }
  refuseOpenCalls();
};
