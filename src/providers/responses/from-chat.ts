import { type Fields, isRecord } from '../../internal/json.js';

/** The parameters of Chat Completions that mean the same to Responses, under the same name. */
const SHARED = new Set([
  'metadata',
  'parallel_tool_calls',
  'prompt_cache_key',
  'prompt_cache_retention',
  'safety_identifier',
  'service_tier',
  'store',
  'temperature',
  'top_p',
  'user',
]);

/** Chat Completions' `requestParams` as Responses spells them, and the names of those that have no exact equal there. */
export function fromChatParams(chat: Fields = {}): { params: Fields; unmatched: string[] } {
  const params: Fields = {};
  const unmatched: string[] = [];
  for (const [name, value] of Object.entries(chat)) {
    const equal = value == null ? {} : equalOf(name, value);
    if (equal) Object.assign(params, equal);
    else unmatched.push(name);
  }
  return { params, unmatched };
}

function equalOf(name: string, value: unknown): Fields | undefined {
  switch (name) {
    case 'max_completion_tokens':
      return { max_output_tokens: value };
    case 'reasoning_effort':
      return { reasoning: { effort: value } };
    case 'verbosity':
      return { text: { verbosity: value } };
    case 'stream_options':
      // Responses always reports usage.
      return isRecord(value) && Object.keys(value).every((key) => key === 'include_usage') ? {} : undefined;
    case 'tool_choice':
      if (!isRecord(value)) return { tool_choice: value };
      return isRecord(value.function) ? { tool_choice: { type: 'function', name: value.function.name } } : undefined;
    default:
      return SHARED.has(name) ? { [name]: value } : undefined;
  }
}
