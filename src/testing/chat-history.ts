import { type Fields, fieldsOf, tryParse } from '../internal/json.js';

const ROLES = new Set<unknown>(['system', 'developer', 'user', 'assistant', 'tool']);

/** Why a strict Chat Completions server would refuse these messages, or `undefined` if it would accept them. */
export function historyFault(messages: unknown): string | undefined {
  if (!Array.isArray(messages) || messages.length === 0) return 'messages is not a list with at least one message';
  let open = new Set<unknown>();
  for (const [index, message] of messages.map(fieldsOf).entries()) {
    const at = `messages[${index}]`;
    if (!ROLES.has(message.role)) return `${at} has no known role`;
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) return `${at} is a tool result that answers no open call`;
      if (message.content == null) return `${at} is a tool result without content`;
      continue;
    }
    if (open.size > 0) break;
    if (message.role !== 'assistant') continue;
    const fault = assistantFault(message);
    if (fault) return `${at} ${fault}`;
    open = new Set(((message.tool_calls || []) as Fields[]).map(({ id }) => id));
  }
  return open.size > 0 ? `the call ${JSON.stringify([...open][0])} has no result` : undefined;
}

function assistantFault({ content, tool_calls: given }: Fields): string | undefined {
  if (!given) return (content as ArrayLike<unknown> | undefined)?.length ? undefined : 'is an empty assistant message';
  if (!Array.isArray(given) || given.length === 0) return 'has tool_calls, but no call in it';
  const calls = given.map(fieldsOf);
  const ids = new Set(calls.map(({ id }) => id).filter(Boolean));
  if (ids.size !== calls.length) return 'has call ids that are empty or repeated';
  return calls.every((call) => isJsonText(fieldsOf(call.function).arguments))
    ? undefined
    : 'has arguments that are not JSON';
}

export function isJsonText(value: unknown): boolean {
  return typeof value === 'string' && tryParse(value) !== undefined;
}
