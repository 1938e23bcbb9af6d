import { anything, type Check, shape } from '../internal/check.js';
import { defined, isRecord, toJson, tryParse } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { JsonScanner } from '../providers/json-scanner.js';
import { enforce, enforceArguments, type Limits } from '../providers/limits.js';
import type { MessageToolCall } from '../transcript/message.js';
import { type ModelReply, toUsage, USAGE_DETAILS } from '../transcript/reply.js';

// A misspelt field would otherwise pass a cut-off reply for a whole one, or drop its calls.
const fields = (...names: string[]): Record<string, Check> => Object.fromEntries(names.map((name) => [name, anything]));
const aReply = shape({
  ...fields('finishReason', 'native', 'reasoning', 'detail'),
  message: shape(fields('role', 'content', 'tool_calls', 'refusal', 'annotations')),
  usage: shape(fields('promptTokens', 'completionTokens', 'totalTokens', ...USAGE_DETAILS)),
});

const FINISH_REASONS = ['stop', 'length', 'contentFilter'];

/** Holds any provider's reply to the one message shape and to the limits, and marks whose `native` data it carries. */
export function checkReply(reply: ModelReply, origin: string, limits: Limits): ModelReply {
  if (!isRecord(reply) || !isRecord(reply.message)) throw misshapen('{ message, finishReason?, usage? }', reply);
  const { message, finishReason = 'stop', usage, native, reasoning, detail } = reply;
  aReply(reply, "A provider's reply");
  const content = message.content ?? null;
  const calls = message.tool_calls;
  if (content !== null && typeof content !== 'string') throw misshapen('a string or null as message.content', content);
  if (!FINISH_REASONS.includes(finishReason))
    throw misshapen(`a finishReason of ${FINISH_REASONS.join(', ')}`, finishReason);
  if (calls != null && !Array.isArray(calls)) throw misshapen('a list as message.tool_calls', calls);
  if (reasoning != null && typeof reasoning !== 'string') throw misshapen('a string as reasoning', reasoning);
  enforce(limits, 'maxTextChars', content?.length ?? 0);
  enforce(limits, 'maxCallsPerReply', calls?.length ?? 0);
  return defined({
    message: defined({
      role: 'assistant',
      content,
      tool_calls: calls?.length ? calls.map((call) => checkCall(call, limits)) : undefined,
      native: native === undefined ? undefined : { origin, data: toJson(native) },
    }),
    finishReason,
    usage: usage && toUsage(usage.promptTokens, usage.completionTokens, usage.totalTokens, usage),
    reasoning,
    detail,
  });
}

function checkCall(call: MessageToolCall, limits: Limits): MessageToolCall {
  const { name, arguments: text } = call?.function ?? {};
  if (typeof name !== 'string' || typeof text !== 'string') {
    throw misshapen('calls of the shape { id, function: { name, arguments } }, with arguments as JSON text', call);
  }
  // Arguments that were encoded twice are decoded later, so it is their nesting that counts.
  const nested = text.trimStart().startsWith('"') ? ((tryParse(text) as string | undefined) ?? '') : text;
  enforceArguments(limits, text.length, new JsonScanner().scan(nested).maxDepth);
  return { id: typeof call.id === 'string' ? call.id : '', type: 'function', function: { name, arguments: text } };
}

function misshapen(expected: string, came: unknown): TypeError {
  return new TypeError(`A provider must give ${expected}, but this one gave ${describe(came)}.`);
}
