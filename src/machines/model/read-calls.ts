import { messageOf } from '../../internal/fault.js';
import { foldGrowing } from '../../internal/growing.js';
import { type Fields, isRecord, tryParse } from '../../internal/json.js';
import { describe, excerpt } from '../../internal/text.js';
import { legalName, type Message, type MessageToolCall } from '../../transcript/message.js';
import type { ModelReply } from '../../transcript/reply.js';
import type { Call } from '../calls/stages.js';
import type { LoopContext } from '../context.js';

const CUT_OFF =
  'The call was not run: the reply was cut off by the output limit, so its arguments may be incomplete. ' +
  'Send it again with shorter arguments, or in several smaller calls.';

/**
 * Reads a reply's calls. `entries` go into the transcript, and are valid to send again whatever the model wrote:
 * each has an id of its own, a legal name, and a JSON object for its arguments.
 */
export function readCalls(context: LoopContext, reply: ModelReply): { calls: Call[]; entries: MessageToolCall[] } {
  const calls: Call[] = [];
  const entries: MessageToolCall[] = [];
  const claimId = idClaimer(context.messages);
  for (const entry of reply.message.tool_calls ?? []) {
    const id = claimId(entry.id);
    const { name } = entry.function;
    const read = reply.finishReason === 'length' ? { problem: CUT_OFF } : readArguments(entry.function.arguments);
    const text = 'problem' in read ? '{}' : read.text;
    const index = calls.length;
    calls.push(
      'problem' in read
        ? { id, name, index, arguments: text, args: {}, stage: 'invalid', problem: read.problem }
        : { id, name, index, arguments: text, args: read.args, stage: 'new' },
    );
    entries.push({ ...entry, id, type: 'function', function: { name: legalName(name), arguments: text } });
  }
  return { calls, entries };
}

export function readArguments(text: string): { args: Fields; text: string } | { problem: string } {
  let value: unknown;
  try {
    value = text.trim() === '' ? null : JSON.parse(text);
  } catch (error) {
    return { problem: `The arguments are not valid JSON (${messageOf(error)}). They began: ${excerpt(text)}` };
  }
  if (value === null) return { args: {}, text: '{}' };
  if (isRecord(value)) return { args: value, text };
  // Some servers encode the arguments twice.
  if (typeof value === 'string' && isRecord(tryParse(value))) return readArguments(value);
  return { problem: `The arguments must be a JSON object, but they are ${describe(value)}.` };
}

const answeredIds = foldGrowing<Message, Set<string>>(
  () => new Set(),
  (ids, message) => message.role === 'tool' && ids.add(message.tool_call_id),
);

/** Keeps a server's id unless it is missing or taken. New ids are nine letters and digits, as Mistral demands. */
function idClaimer(messages: Message[]): (wanted: string | undefined) => string {
  const claimed = new Set<string>();
  const answered = answeredIds(messages);
  let count = messages.length;
  return (wanted) => {
    let id = wanted?.trim() ? wanted : '';
    while (id === '' || claimed.has(id) || answered.has(id)) id = `call${(count++).toString(36).padStart(5, '0')}`;
    claimed.add(id);
    return id;
  };
}
