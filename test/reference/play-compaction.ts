import { reply, type ScriptedModel, scriptedModel } from 'loopchart/testing';
import { type Compaction, SUMMARY_TOKENS } from './scenario.js';

const WINDOW_TOKENS = 30_000;
const usage = { promptTokens: SUMMARY_TOKENS / 2, completionTokens: SUMMARY_TOKENS / 2 };

const SUMMARIES = {
  ok: reply.text('A summary.', { usage }),
  empty: reply.text('', { usage }),
  busy: reply.httpError(503, 'Scripted fault.'),
  forbidden: reply.httpError(403, 'Scripted fault.'),
  tooLarge: reply.httpError(400, 'The prompt is too long.'),
  cancel: reply.stall(),
};

/** Stands before the scenario's model, and takes the summaries and the refusal, so that they use up no step. */
export function playCompaction(compaction: Compaction | undefined, model: ScriptedModel, canceller: AbortController) {
  if (!compaction) return { beforeSummary() {} };
  const { bulk, trigger, summaries } = compaction;
  let summaryCalls = 0;
  let wasRefused = false;
  let aside;
  const asides = scriptedModel(() => aside);

  const fetch = (url, init) => {
    const isSummary = init.body.includes('Write the summary');
    if (!isSummary && (wasRefused || model.requests.length !== trigger)) return model.fetch(url, init);
    wasRefused ||= !isSummary;
    aside = isSummary
      ? SUMMARIES[summaries[summaryCalls++] ?? 'ok']
      : reply.httpError(400, `The maximum context length is ${WINDOW_TOKENS} tokens.`);
    if (aside === SUMMARIES.cancel) canceller.abort();
    return asides.fetch(url, init);
  };
  return {
    options: { fetch, compaction: typeof trigger === 'number' || { windowTokens: WINDOW_TOKENS } },
    history:
      bulk === 'nothing'
        ? undefined
        : historyOf(bulk, 'word'.repeat(WINDOW_TOKENS * (trigger === 'full' ? 0.82 : 1.2))),
    beforeSummary() {
      if (summaries[summaryCalls] === 'hook') throw new Error('Scripted fault.');
    },
  };
}

function historyOf(bulk: string, text: string) {
  const call = { id: 'old', type: 'function', function: { name: 'work', arguments: '{}' } };
  return [
    { role: 'user', content: 'Begin.' },
    { role: 'assistant', content: bulk === 'replies' ? text : 'Looking.', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'old', content: bulk === 'results' ? text : 'Seen.' },
    { role: 'assistant', content: 'Begun.' },
  ];
}
