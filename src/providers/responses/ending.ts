import { type Fields, fieldsOf, isRecord } from '../../internal/json.js';
import { type ModelReply, tokenCount, type Usage } from '../../transcript/reply.js';
import { brokenReply, serverError } from '../server-error.js';
import { type OutputItem, textOf } from './output-item.js';

const FILTER = /filter|safety|policy|refusal/i;

type Ending = Pick<ModelReply, 'finishReason' | 'detail'>;

/** How a response ended. It throws if the response is no reply at all. */
export function endingOf(
  response: Fields,
  items: readonly OutputItem[],
  usage: Usage | undefined,
  maxOutputTokens: unknown,
): Ending {
  const { error, incomplete_details: details } = response;
  const status = textOf(response.status) || 'completed';

  if (isRecord(error) ? error.message || error.code : error) {
    const failure = serverError({ error });
    if (FILTER.test(failure.code ?? '')) return { finishReason: 'contentFilter', detail: failure.message };
    throw failure;
  }
  if (status !== 'completed' && status !== 'incomplete') {
    throw brokenReply(`the response ended with status "${status}"`, status);
  }

  const reason = textOf(fieldsOf(details).reason);
  const refusal = items.map((item) => item.refusal).join('');
  if (refusal || FILTER.test(reason)) return { finishReason: 'contentFilter', detail: refusal || undefined };

  // llama-server calls a reply "completed" even when the token limit stopped it.
  const isAtLimit = (usage?.completionTokens ?? 0) >= (tokenCount(maxOutputTokens) || Number.POSITIVE_INFINITY);
  if (status === 'incomplete' || reason || isAtLimit || items.some((item) => item.isCutOff)) {
    return { finishReason: 'length' };
  }

  const said = items.filter(({ type, text }) => type === 'function_call' || (type === 'message' && text !== ''));
  if (said.length > 0 && said.every(({ type, phase }) => type === 'message' && phase === 'commentary')) {
    throw brokenReply('the reply has only commentary, with no tool call or final answer', 'no_final_answer');
  }
  return { finishReason: 'stop' };
}
