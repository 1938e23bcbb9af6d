import type { Fields } from '../../internal/json.js';
import { mapGrowing } from '../../internal/map-growing.js';
import type { Message } from '../../transcript/message.js';
import type { ModelRequest } from '../provider.js';

/** What a Chat Completions server wants back: fields of the message, and of each of its calls. */
export interface ChatNative {
  fields: Fields;
  calls?: Fields[];
  /** Reasoning that came as a block of the content, as Mistral sends it. */
  thinking?: string;
}

const TOOL_PARAMS = ['tool_choice', 'parallel_tool_calls'];

/** Each request repeats the transcript, and to encode all of it each time would be most of a long run's work. */
const encoded = mapGrowing((message: Message) => JSON.stringify(withNativeFields(message)));

/** The JSON text of a request. */
export function chatBody({ model, messages, tools, stream }: ModelRequest, requestParams: Fields = {}): string {
  const { stream_options = { include_usage: true }, ...params } = requestParams;
  // OpenAI refuses these without tools, and an empty list of tools too.
  if (tools.length === 0) for (const name of TOOL_PARAMS) delete params[name];
  const settings = JSON.stringify({
    ...params,
    model,
    ...(tools.length > 0 && { tools }),
    ...(stream && { stream, stream_options: stream_options ?? undefined }),
  });
  return `${settings.slice(0, -1)},"messages":[${encoded(messages).join(',')}]}`;
}

function withNativeFields(message: Message): object {
  if (message.role !== 'assistant' || !message.native) return message;
  const { native, ...plain } = message;
  const { fields, calls, thinking } = native.data as ChatNative;
  const signed = calls && plain.tool_calls?.map((call, index) => ({ ...calls[index], ...call }));
  const content = thinking
    ? [{ type: 'thinking', thinking: blocks(thinking) }, ...blocks(plain.content)]
    : plain.content;
  return { ...fields, ...plain, content, ...(signed && { tool_calls: signed }) };
}

function blocks(text: unknown): Fields[] {
  return text ? [{ type: 'text', text }] : [];
}
