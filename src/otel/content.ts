import { type Fields, tryParse } from '../internal/json.js';
import type { AssistantMessage, Message } from '../transcript/message.js';

/** Messages as the conventions write them. An attribute cannot be nested, so it is JSON text. */
export function inputMessages(messages: readonly Message[]): string {
  return JSON.stringify(messages.map((message) => ({ role: message.role, parts: partsOf(message) })));
}

export function outputMessages(message: AssistantMessage, finishReason: string): string {
  return JSON.stringify([{ role: 'assistant', parts: partsOf(message), finish_reason: finishReason }]);
}

function partsOf(message: Message): Fields[] {
  if (message.role === 'tool')
    return [{ type: 'tool_call_response', id: message.tool_call_id, response: message.content }];
  const { content } = message;
  // An attachment may be megabytes long, so only its kind is kept.
  const said = Array.isArray(content)
    ? content.map((part) => (part.type === 'text' ? { type: 'text', content: part.text } : { type: part.type }))
    : [{ type: 'text', content }].filter(() => content);
  const calls = (message.role === 'assistant' && message.tool_calls) || [];
  return [
    ...said,
    ...calls.map(({ id, function: { name, arguments: text } }) => ({
      type: 'tool_call',
      id,
      name,
      arguments: tryParse(text) ?? text,
    })),
  ];
}
