import { digest } from '../../internal/digest.js';
import { type Fields, isRecord, tryParse } from '../../internal/json.js';
import { type AssistantMessage, legalName, type Message, type MessageToolCall } from '../../transcript/message.js';
import { originalParts } from '../../transcript/read-message.js';
import type { Dialect } from './dialect.js';
import type { ChatNative } from './request.js';

/** Stands where the assistant should have spoken and did not, since many servers refuse an empty turn. */
export const NO_REPLY = '(no reply)';

const STANDARD_FIELDS = ['role', 'content', 'tool_calls', 'tool_call_id'];
/** Google's own stand-in, for a call that another model made. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

/** A message as a server of this dialect takes it. */
export function wireMessage(message: Message, dialect: Dialect): Fields {
  const { native: _, content_parts: __, ...all } = message as unknown as Fields;
  const wire = dialect.onlyFields ? pick(all, [...STANDARD_FIELDS, ...dialect.onlyFields]) : all;
  wire.content = contentOf(message, dialect);
  if (message.role === 'developer' && dialect.lacksDeveloper) wire.role = 'system';
  if (message.role === 'tool') wire.tool_call_id = idFor(message.tool_call_id, dialect);
  return message.role === 'assistant' ? wireReply(message, wire, dialect) : wire;
}

function wireReply({ native, tool_calls }: AssistantMessage, plain: Fields, dialect: Dialect): Fields {
  const { fields, calls, thinking } = (native?.data ?? {}) as Partial<ChatNative>;
  const wire = { ...fields, ...plain };
  if (tool_calls) {
    wire.tool_calls = tool_calls.map((call, at) => ({
      ...(dialect.needsSignature && at === 0 && UNSIGNED),
      ...calls?.[at],
      ...wireCall(call, dialect),
    }));
  } else if (!Array.isArray(wire.content) && !(wire.content as string | null)?.trim()) {
    wire.content = NO_REPLY;
  }
  if (thinking) wire.content = [{ type: 'thinking', thinking: blocks(thinking) }, ...blocks(wire.content)];
  // An empty text counts as missing, unless the server wrote it itself.
  if (dialect.needsReasoning) wire.reasoning_content ??= ' ';
  return wire;
}

function wireCall(call: MessageToolCall, dialect: Dialect): object {
  const { name, arguments: text } = call.function;
  const named = {
    name: dialect.ids ? legalName(name) : name,
    // A chat template parses the arguments, and fails the request if it cannot.
    arguments: isRecord(tryParse(text)) ? text : '{}',
  };
  const id = idFor(call.id, dialect);
  if (dialect.onlyFields) return { id, type: 'function', function: named };
  return { ...call, id, function: { ...call.function, ...named } };
}

/** Nine letters and digits suit every server. */
function idFor(id: string, { ids }: Dialect): string {
  return !ids || ids.test(id) ? id : digest(id).slice(-9);
}

function contentOf(message: Message, { onlyParts }: Dialect): unknown {
  const parts = message.role === 'user' ? message.content : originalParts(message);
  if (!Array.isArray(parts)) return message.content;
  if (!onlyParts) return parts;
  return (parts as Fields[]).flatMap(({ cache_control: _, ...part }) => {
    if (message.role === 'user' || onlyParts.includes(part.type as string)) return part;
    return blocks(part.refusal ?? `(${String(part.type)} left out)`);
  });
}

function pick(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => keys.includes(key)));
}

function blocks(text: unknown): Fields[] {
  return text ? [{ type: 'text', text }] : [];
}
