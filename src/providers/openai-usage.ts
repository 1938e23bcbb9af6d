import type { Fields } from '../internal/json.js';
import { toUsage, type Usage } from '../transcript/reply.js';

/** Usage as either of OpenAI's protocols spells it, since compatible servers mix the two. */
export function openaiUsage(counts: Fields): Usage {
  return toUsage(
    counts.prompt_tokens || counts.input_tokens,
    counts.completion_tokens || counts.output_tokens,
    counts.total_tokens,
  );
}
