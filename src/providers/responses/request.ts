import type { FunctionTool, ResponseInputContent, ResponseInputItem } from 'openai/resources/responses/responses';
import type { Fields } from '../../internal/json.js';
import type { ContentPart, Message, ToolDeclaration } from '../../transcript/message.js';
import { ModelError } from '../model-error.js';
import type { ModelRequest } from '../provider.js';
import { assistantItems, MAX_CALL_ID_CHARS } from './layout.js';

/** With these the server would add a history of its own to ours, or answer before it has a reply. */
const STATEFUL_PARAMS = ['previous_response_id', 'conversation', 'background'];
/** OpenAI's models that do not reason, and may refuse a request for encrypted reasoning. */
const NO_REASONING = /^(ft:)?(gpt-[34]|chatgpt-|gpt-5-chat)/;

export function responsesBody({ model, messages, tools, stream }: ModelRequest, requestParams: Fields = {}): Fields {
  const stateful = STATEFUL_PARAMS.find((name) => requestParams[name]);
  if (stateful) {
    const advice = 'the loop sends the whole conversation and waits for each reply. Leave it out.';
    throw new ModelError(`requestParams.${stateful} cannot be used: ${advice}`, { code: 'invalid_request' });
  }
  const { tool_choice, parallel_tool_calls, stream_options, ...params } = requestParams;
  return {
    store: false,
    ...(!NO_REASONING.test(model) && { include: ['reasoning.encrypted_content'] }),
    ...params,
    model,
    input: inputItems(messages),
    ...(tools.length > 0 && { tools: tools.map(functionTool), tool_choice, parallel_tool_calls }),
    ...(stream && { stream, stream_options }),
  };
}

/** Left to its default, the server makes a schema strict, and so every optional argument required. */
function functionTool(tool: ToolDeclaration): FunctionTool {
  return { type: 'function', strict: false, ...tool.function };
}

function inputItems(messages: readonly Message[]): ResponseInputItem[] {
  // Other providers make longer ids than this protocol takes. Naming them by position keeps the prompt cacheable.
  const shortIds = new Map<string, string>();
  return messages.flatMap((message, at): ResponseInputItem[] => {
    if (message.role === 'tool') {
      const id = message.tool_call_id;
      return [{ type: 'function_call_output', call_id: shortIds.get(id) ?? id, output: message.content }];
    }
    if (message.role !== 'assistant') {
      const { role, content } = message;
      return [{ type: 'message', role, content: typeof content === 'string' ? content : content.map(inputPart) }];
    }
    shortIds.clear();
    const calls = message.tool_calls?.map((call, position) => {
      if (message.native || call.id.length <= MAX_CALL_ID_CHARS) return call;
      const id = `call_shortened_${at}_${position}`;
      shortIds.set(call.id, id);
      return { ...call, id };
    });
    return assistantItems({ ...message, tool_calls: calls });
  });
}

function inputPart(part: ContentPart): ResponseInputContent {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'image_url') return { type: 'input_image', image_url: part.image_url.url, detail: 'auto' };
  if (part.type === 'input_audio') {
    throw new ModelError("style 'responses' cannot carry audio; use style 'openai'.", { code: 'invalid_request' });
  }
  // OpenAI refuses a file name beside a URL.
  const { file_url } = part.file;
  return { type: 'input_file', ...(file_url ? { file_url } : { filename: 'file', ...part.file }) };
}
