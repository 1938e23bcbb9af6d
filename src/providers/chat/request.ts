import type { Fields } from '../../internal/json.js';
import type { ModelRequest } from '../provider.js';
import { dialectOf } from './dialect.js';
import { type HistoryWriter, historyWriter } from './history.js';

/** What a Chat Completions server wants back: fields of the message, and of each of its calls. */
export interface ChatNative {
  fields: Fields;
  calls?: Fields[];
  /** Reasoning that came as a block of the content, as Mistral sends it. */
  thinking?: string;
}

const TOOL_PARAMS = ['tool_choice', 'parallel_tool_calls'];

/** A writer remembers what it has encoded, so each server and model keeps its own. */
const writers = new Map<string, HistoryWriter>();
const MAX_WRITERS = 256;

/** The JSON text of a request. */
export function chatBody(
  { model, messages, tools, stream, toolChoice }: ModelRequest,
  requestParams: Fields = {},
  server?: string,
): string {
  const { stream_options = { include_usage: true }, ...params } = requestParams;
  if (toolChoice)
    params.tool_choice = typeof toolChoice === 'string' ? toolChoice : { type: 'function', function: toolChoice };
  // OpenAI refuses these without tools, and an empty list of tools too.
  if (tools.length === 0) for (const name of TOOL_PARAMS) delete params[name];
  const settings = JSON.stringify({
    ...params,
    model,
    ...(tools.length > 0 && { tools }),
    ...(stream && { stream, stream_options: stream_options ?? undefined }),
  });
  return `${settings.slice(0, -1)},"messages":[${writerFor(model, server)(messages).join(',')}]}`;
}

function writerFor(model: string, server: string | undefined): HistoryWriter {
  const key = `${server} ${model}`;
  if (writers.size > MAX_WRITERS) writers.clear();
  const writer = writers.get(key) ?? historyWriter(dialectOf(model, server ? new URL(server).hostname : ''));
  writers.set(key, writer);
  return writer;
}
