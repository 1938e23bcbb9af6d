import { type Fields, fieldsOf } from '../internal/json.js';
import { isJsonText } from './chat-history.js';

const ROLES = new Set<unknown>(['system', 'developer', 'user', 'assistant']);
const INPUT_PARTS = new Set<unknown>(['input_text', 'input_image', 'input_file']);
const OUTPUT_PARTS = new Set<unknown>(['output_text', 'refusal']);

/** Why a strict Responses server that stores nothing would refuse this input, or `undefined` if it would accept it. */
export function inputFault(input: unknown): string | undefined {
  if (typeof input === 'string' && input !== '') return undefined;
  if (!Array.isArray(input) || input.length === 0) return 'input is not a list with at least one item';
  const items = input.map(fieldsOf);
  const open = new Set<unknown>();
  for (const [index, item] of items.entries()) {
    if (item.role !== undefined && item.role !== 'assistant' && open.size > 0) break;
    const fault = itemFault(item, items[index + 1], open);
    if (fault) return `input[${index}] ${fault}`;
  }
  return open.size > 0 ? `the call ${JSON.stringify([...open][0])} has no result` : undefined;
}

function itemFault(item: Fields, next: Fields | undefined, open: Set<unknown>): string | undefined {
  switch (item.type ?? 'message') {
    case 'message':
      return messageFault(item);
    case 'reasoning':
      return reasoningFault(item, next);
    case 'function_call':
      return callFault(item, open);
    case 'function_call_output':
      if (!open.delete(item.call_id)) return 'is a tool result that answers no open call';
      return item.output == null ? 'is a tool result without output' : undefined;
    default:
      return 'has no known type';
  }
}

function messageFault({ role, content, tool_calls, native }: Fields): string | undefined {
  if (!ROLES.has(role)) return 'has no known role';
  if (tool_calls !== undefined || native !== undefined) return 'has a field that a message does not take';
  if (typeof content !== 'string' && !Array.isArray(content)) return 'is a message without content';
  if (role === 'assistant' && content.length === 0) return 'is an empty assistant message';
  const known = role === 'assistant' ? OUTPUT_PARTS : INPUT_PARTS;
  const isKnown = (part: unknown): boolean => known.has(fieldsOf(part).type);
  return typeof content === 'string' || content.every(isKnown) ? undefined : 'has a part of a type that its role lacks';
}

function reasoningFault({ summary, content, encrypted_content }: Fields, next: Fields | undefined): string | undefined {
  if (!Array.isArray(summary)) return 'is a reasoning item without a summary list';
  if (!encrypted_content && !(Array.isArray(content) && content.length > 0)) {
    return 'is a reasoning item without its content, and items are not stored';
  }
  const isFollowed = next?.type === 'reasoning' || next?.type === 'function_call' || next?.role === 'assistant';
  return isFollowed ? undefined : 'is a reasoning item without its required following item';
}

function callFault({ call_id: id, name, arguments: text }: Fields, open: Set<unknown>): string | undefined {
  if (typeof id !== 'string' || id === '' || open.has(id)) return 'has a call_id that is empty or repeated';
  if (id.length > 64) return 'has a call_id of more than 64 characters';
  if (!name) return 'is a call without a name';
  open.add(id);
  return isJsonText(text) ? undefined : 'has arguments that are not JSON';
}
