import { chatCompletions } from './chat-completions.js';
import type { MessageReply } from './reply.js';
import { inputFault } from './responses-history.js';
import { callsOf, eventStream, inFragments, type Wire } from './wire.js';

const INCOMPLETE = { complete: undefined, cutOff: 'max_output_tokens', filtered: 'content_filter' };

type Part = { type: 'output_text'; text: string; annotations: [] };
type Item = { id: string; status: string } & (
  | { type: 'message'; role: 'assistant'; content: [Part] }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
);

type WireEvent = { type: string } & Record<string, unknown>;

/** OpenAI's Responses protocol. */
export const responsesWire: Wire = {
  path: '/responses',

  fault: ({ body }) => inputFault(body.input),

  message(reply, { body }, index) {
    const { promptTokens: input_tokens = 1, completionTokens: output_tokens = 1 } = reply.usage ?? {};
    const reason = INCOMPLETE[reply.ending];
    const head = { id: `resp_${index}`, object: 'response', created_at: 0, model: body.model, error: null };
    const response = {
      ...head,
      status: reason ? 'incomplete' : 'completed',
      incomplete_details: reason ? { reason } : null,
      output: outputItems(reply, index),
      usage: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens },
    };
    if (!body.stream) return Response.json(response);

    const events: WireEvent[] = [
      { type: 'response.created', response: { ...head, status: 'in_progress', output: [] } },
      ...response.output.flatMap(itemEvents),
      { type: `response.${response.status}`, response },
    ];
    return eventStream(events.map((event, sequence_number) => ({ ...event, sequence_number })));
  },

  error: (reply) => chatCompletions.error(reply),
};

function outputItems(reply: MessageReply, index: number): Item[] {
  const { text, ending } = reply;
  const status = 'completed';
  const items = callsOf(reply, index).map(
    ({ id: call_id, function: call }, at): Item => ({
      type: 'function_call',
      id: `fc_${index}_${at}`,
      status,
      call_id,
      ...call,
    }),
  );
  if (text !== undefined) {
    const part: Part = { type: 'output_text', text, annotations: [] };
    items.unshift({ type: 'message', id: `msg_${index}`, status, role: 'assistant', content: [part] });
  }
  const last = items.at(-1);
  if (last && ending !== 'complete') last.status = 'incomplete';
  return items;
}

function itemEvents(item: Item, output_index: number): WireEvent[] {
  const empty = item.type === 'message' ? { content: [] } : { arguments: '' };
  return [
    { type: 'response.output_item.added', output_index, item: { ...item, ...empty, status: 'in_progress' } },
    ...contentEvents(item).map((event) => ({ ...event, item_id: item.id, output_index })),
    { type: 'response.output_item.done', output_index, item },
  ];
}

function contentEvents(item: Item): WireEvent[] {
  if (item.type === 'function_call') {
    return [
      ...deltas('response.function_call_arguments.delta', item.arguments),
      { type: 'response.function_call_arguments.done', name: item.name, arguments: item.arguments },
    ];
  }
  const [part] = item.content;
  return [
    { type: 'response.content_part.added', part: { ...part, text: '' } },
    ...deltas('response.output_text.delta', part.text),
    { type: 'response.output_text.done', text: part.text },
    { type: 'response.content_part.done', part },
  ].map((event) => ({ ...event, content_index: 0 }));
}

function deltas(type: string, whole: string): WireEvent[] {
  return inFragments(whole).map((delta) => ({ type, delta }));
}
