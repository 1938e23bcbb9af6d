import type { MessageToolCall } from '../transcript/message.js';
import { historyFault } from './chat-history.js';
import { callsOf, endingOf, eventStream, inFragments, type Wire } from './wire.js';

const FINISH_REASONS = { complete: 'stop', calls: 'tool_calls', cutOff: 'length', filtered: 'content_filter' };

/** OpenAI's Chat Completions protocol. */
export const chatCompletions: Wire = {
  path: '/chat/completions',

  fault: ({ body }) => historyFault(body.messages),

  message(reply, { body }, index) {
    const head = { id: `scripted_${index}`, created: 0, model: body.model };
    const calls = callsOf(reply, index);
    const finish_reason = FINISH_REASONS[endingOf(reply)];
    const { promptTokens: prompt_tokens = 1, completionTokens: completion_tokens = 1 } = reply.usage ?? {};
    const usage = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens };

    if (!body.stream) {
      const message = {
        role: 'assistant',
        content: reply.text ?? null,
        ...(calls.length > 0 && { tool_calls: calls }),
      };
      const choices = [{ index: 0, message, finish_reason }];
      return Response.json({ ...head, object: 'chat.completion', choices, usage });
    }

    const options = body.stream_options as { include_usage?: boolean } | undefined;
    const events = [
      ...deltas(reply.text, calls).map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      ...(options?.include_usage ? [{ choices: [], usage }] : []),
    ].map((chunk) => ({ ...head, object: 'chat.completion.chunk', ...chunk }));
    return eventStream([...events, '[DONE]']);
  },

  error: ({ status, message, headers, code = null }) =>
    Response.json({ error: { message, type: 'scripted_error', param: null, code } }, { status, headers }),
};

function deltas(text: string | undefined, calls: MessageToolCall[]): object[] {
  return [
    { role: 'assistant' },
    ...inFragments(text).map((content) => ({ content })),
    ...calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] },
      ...inFragments(call.function.arguments).map((part) => ({
        tool_calls: [{ index, function: { arguments: part } }],
      })),
    ]),
  ];
}
