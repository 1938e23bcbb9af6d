import { type Fields, isRecord } from '../internal/json.js';
import { toUsage, type Usage } from '../transcript/reply.js';

/** Usage as either of OpenAI's protocols spells it, since compatible servers mix the two. */
export function openaiUsage(counts: Fields): Usage {
  const input = [counts.prompt_tokens_details, counts.input_tokens_details].find(isRecord) ?? {};
  const output = [counts.completion_tokens_details, counts.output_tokens_details].find(isRecord) ?? {};
  return toUsage(
    counts.prompt_tokens || counts.input_tokens,
    counts.completion_tokens || counts.output_tokens,
    counts.total_tokens,
    {
      // DeepSeek, Mistral and others have names of their own.
      cachedTokens:
        input.cached_tokens ||
        counts.prompt_cache_hit_tokens ||
        counts.num_cached_tokens ||
        counts.cached_tokens ||
        counts.cache_read_input_tokens,
      cacheWriteTokens: input.cache_write_tokens || counts.cache_creation_input_tokens,
      reasoningTokens: output.reasoning_tokens || counts.reasoning_tokens,
    },
  );
}
