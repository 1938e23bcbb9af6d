import type { Fault } from '../../../src/internal/fault.js';
import { isRecord } from '../../../src/internal/json.js';
import type { MessageReply, Reply } from '../../../src/testing/reply.js';
import type { AssistantMessage } from '../../../src/transcript/message.js';
import type { ModelReply } from '../../../src/transcript/reply.js';

const ENDINGS = { stop: 'complete', length: 'cutOff', contentFilter: 'filtered' } as const;

/**
 * A reply as a script gives it. `logged` is the same reply in the transcript, where its texts are whole, but where a
 * call's name and arguments have been mended.
 */
export function scriptedReply({ message, finishReason, usage }: ModelReply, logged = message): MessageReply {
  const calls = callsIn(logged).map(({ id, function: mended }, at) => {
    const written = callsIn(message)[at]?.function ?? mended;
    return { name: written.name, args: isRecord(written.arguments) ? mended.arguments : written.arguments, id };
  });
  return {
    kind: 'message',
    text: logged.content ?? undefined,
    calls,
    ending: ENDINGS[finishReason ?? 'stop'],
    usage: usage && { promptTokens: usage.promptTokens, completionTokens: usage.totalTokens - usage.promptTokens },
  };
}

/** What makes a scripted model call fail as this one did. */
export function scriptedFailure({ status, code, message, retryable }: Fault & { retryable?: boolean }): Reply {
  if (status === undefined && retryable) return { kind: 'networkError' };
  return { kind: 'httpError', status: status !== undefined && status >= 300 ? status : 400, message, code };
}

/** A long list ends in a note. */
export function callsIn({ tool_calls: calls = [] }: AssistantMessage): NonNullable<AssistantMessage['tool_calls']> {
  return calls.filter((call) => typeof call === 'object');
}
