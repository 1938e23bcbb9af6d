import { type Fields, isRecord } from '../../internal/json.js';
import { type ModelReply, tokenCount, toUsage, type Usage } from '../../transcript/reply.js';
import { ModelError } from '../model-error.js';
import { serverError } from '../server-error.js';
import { type OutputItem, textOf } from './output-item.js';

const FILTER = /filter|safety|policy|refusal/i;

type Ending = Pick<ModelReply, 'finishReason' | 'detail' | 'usage'>;

/** How a response ended. It throws if the response is no reply at all. */
export function endingOf(response: Fields, items: readonly OutputItem[], maxOutputTokens: unknown): Ending {
  const { error, incomplete_details: details } = response;
  const counts = isRecord(response.usage) ? response.usage : undefined;
  const usage =
    counts &&
    toUsage(
      counts.input_tokens ?? counts.prompt_tokens,
      counts.output_tokens ?? counts.completion_tokens,
      counts.total_tokens,
    );
  const status = textOf(response.status) || 'completed';

  if (isRecord(error) ? error.message || error.code : error) {
    const { message, status: httpStatus, code, retryable } = serverError({ error });
    if (FILTER.test(code ?? '')) return { finishReason: 'contentFilter', detail: message, usage };
    throw new ModelError(message, { status: httpStatus, code, retryable, usage });
  }
  if (status !== 'completed' && status !== 'incomplete') {
    throw unfinished(`the response ended with status "${status}"`, status, usage);
  }

  const reason = isRecord(details) ? textOf(details.reason) : '';
  const refusal = items.map((item) => item.refusal).join('');
  if (refusal || FILTER.test(reason)) return { finishReason: 'contentFilter', detail: refusal || undefined, usage };

  // llama-server calls a reply "completed" even when the token limit stopped it.
  const isAtLimit = (usage?.completionTokens ?? 0) >= (tokenCount(maxOutputTokens) || Number.POSITIVE_INFINITY);
  if (status === 'incomplete' || reason || isAtLimit || items.some((item) => item.isCutOff)) {
    return { finishReason: 'length', usage };
  }

  const said = items.filter(({ type, text }) => type === 'function_call' || (type === 'message' && text !== ''));
  if (said.length > 0 && said.every(({ type, phase }) => type === 'message' && phase === 'commentary')) {
    throw unfinished('the reply has only commentary, with no tool call or final answer', 'no_final_answer', usage);
  }
  return { finishReason: 'stop', usage };
}

function unfinished(message: string, code: string, usage: Usage | undefined): ModelError {
  return new ModelError(message, { code, retryable: true, usage });
}
