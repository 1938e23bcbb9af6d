import type { FunctionTool, ResponseInputContent, ResponseInputItem } from 'openai/resources/responses/responses';
import type { Fields } from '../../internal/json.js';
import type { ContentPart, Message, ToolDeclaration } from '../../transcript/message.js';
import { partsOfResult } from '../../transcript/read-message.js';
import { ModelError } from '../model-error.js';
import type { ModelRequest } from '../provider.js';
import { assistantItems, MAX_CALL_ID_CHARS } from './layout.js';

/** With these the server would add a history of its own to ours, or answer before it has a reply. */
const STATEFUL_PARAMS = ['previous_response_id', 'conversation', 'background'];
/** OpenAI's models that do not reason, and may refuse a request for encrypted reasoning. */
const NO_REASONING = /^(ft:)?(gpt-[34]|chatgpt-|gpt-5-chat)/;

export function responsesBody(
  { model, messages, tools, stream, toolChoice }: ModelRequest,
  requestParams: Fields = {},
): Fields {
  const stateful = STATEFUL_PARAMS.find((name) => requestParams[name]);
  if (stateful) {
    const advice = 'the loop sends the whole conversation and waits for each reply. Leave it out.';
    throw new ModelError(`requestParams.${stateful} cannot be used: ${advice}`, { code: 'invalid_request' });
  }
  const { tool_choice: given, parallel_tool_calls, stream_options, ...params } = requestParams;
  const tool_choice = typeof toolChoice === 'object' ? { type: 'function', ...toolChoice } : (toolChoice ?? given);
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
  // Other providers repeat ids, and make longer ones than this protocol takes. A name by position can be cached.
  const shortIds = new Map<string, string>();
  const seen = new Set<string>();
  return messages.flatMap((message, at): ResponseInputItem[] => {
    if (message.role === 'tool') {
      const id = message.tool_call_id;
      const output = partsOfResult(message)?.map(inputPart) ?? message.content;
      return [{ type: 'function_call_output', call_id: shortIds.get(id) ?? id, output }];
    }
    if (message.role !== 'assistant') {
      const { role, content } = message;
      return [{ type: 'message', role, content: typeof content === 'string' ? content : content.map(inputPart) }];
    }
    shortIds.clear();
    const calls = message.tool_calls?.map((call, position) => {
      const fits = call.id.length <= MAX_CALL_ID_CHARS && !seen.has(call.id);
      seen.add(call.id);
      if (message.native || fits) return call;
      const id = `call_shortened_${at}_${position}`;
      shortIds.set(call.id, id);
      return { ...call, id };
    });
    return assistantItems({ ...message, tool_calls: calls });
  });
}

function inputPart(part: ContentPart): ResponseInputContent {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'image_url') {
    const { url, detail = 'auto' } = part.image_url as { url: string; detail?: 'auto' | 'low' | 'high' };
    return { type: 'input_image', image_url: url, detail };
  }
  if (part.type === 'input_audio') {
    throw new ModelError("style 'responses' cannot carry audio; use style 'openai'.", { code: 'invalid_request' });
  }
  // A history may hold parts of this protocol's own, or of a server that speaks it. The server names one that it lacks.
  if (part.type !== 'file') return part;
  // OpenAI refuses a file name beside a URL.
  const { file_url } = part.file;
  return {
    type: 'input_file',
    ...(file_url ? { file_url } : { ...(part.file.file_data && { filename: 'file' }), ...part.file }),
  };
}
