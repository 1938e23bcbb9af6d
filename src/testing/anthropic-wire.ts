import { type Fields, tryParse } from '../internal/json.js';
import { messagesFault } from './anthropic-history.js';
import type { MessageReply } from './reply.js';
import { callsOf, endingOf, eventStream, inFragments, type Wire } from './wire.js';

const STOP_REASONS = { complete: 'end_turn', calls: 'tool_use', cutOff: 'max_tokens', filtered: 'refusal' };
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Anthropic's Messages protocol. */
export const anthropicWire: Wire = {
  path: '/messages',

  fault: ({ body }) => messagesFault(body),

  message(reply, { body }, index) {
    const { promptTokens = 1, completionTokens = 1 } = reply.usage ?? {};
    const head = { id: `scripted_${index}`, type: 'message', role: 'assistant', model: body.model };
    const ending = { stop_reason: STOP_REASONS[endingOf(reply)], stop_sequence: null };
    const usage = { input_tokens: promptTokens, output_tokens: completionTokens };
    const blocks = blocksOf(reply, index);
    if (!body.stream) return Response.json({ ...head, content: blocks.map(({ whole }) => whole), ...ending, usage });

    const opening = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
    return eventStream([
      { type: 'message_start', message: opening },
      { type: 'ping' },
      ...blocks.flatMap(({ start, deltas }, at) => [
        { type: 'content_block_start', index: at, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index: at, delta })),
        { type: 'content_block_stop', index: at },
      ]),
      { type: 'message_delta', delta: ending, usage: { output_tokens: completionTokens } },
      { type: 'message_stop' },
    ]);
  },

  error({ status, message, headers, code }) {
    const type = code ?? ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
    return Response.json({ type: 'error', error: { type, message } }, { status, headers });
  },
};

/** A content block in both of its forms: whole, and as a stream opens and fills it. */
interface Block {
  whole: Fields;
  start: Fields;
  deltas: Fields[];
}

function blocksOf(reply: MessageReply, index: number): Block[] {
  const { text } = reply;
  const blocks = callsOf(reply, index).map(({ id, function: { name, arguments: json } }): Block => {
    const start = { type: 'tool_use', id, name, input: {} };
    const deltas = inFragments(json).map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    // Malformed arguments have no form as an object, so they go as the string that they are.
    return { whole: { ...start, input: tryParse(json) ?? json }, start, deltas };
  });
  if (!text) return blocks;
  const deltas = inFragments(text).map((piece) => ({ type: 'text_delta', text: piece }));
  return [{ whole: { type: 'text', text }, start: { type: 'text', text: '' }, deltas }, ...blocks];
}
