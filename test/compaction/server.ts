import { reply, scriptedModel } from 'loopchart/testing';

export const STYLES = ['openai', 'responses', 'anthropic'];

export const namesItsSize = (sent, window) =>
  `This model's maximum context length is ${window} tokens. However, your messages resulted in ${sent} tokens.`;
export const namesNoSize = () => 'Your input exceeds the context window of this model.';

/** All of a request that a model reads, in the order in which it reads it. An image counts as 1,000 tokens. */
export function promptOf({ tools, system, instructions, messages, input }) {
  const withoutMarks = (key, value) => (key === 'cache_control' ? undefined : value);
  return JSON.stringify([tools, system ?? instructions, messages ?? input], withoutMarks)
    .slice(0, -2)
    .replace(/[\w+/]{20000,}=*/g, 'i'.repeat(3500));
}

const isSummaryCall = (prompt) => prompt.includes('Write the summary');

/**
 * A scripted model with a context window. It counts tokens in its own way, and refuses a request that has too many.
 * Like every scripted model, it also refuses an invalid history. `turn` and `summary` choose its replies.
 */
export function windowedModel({
  window,
  turn,
  summary = () => reply.text('The work so far.'),
  words = namesItsSize,
  charsPerToken = 3.5,
}) {
  const calls = [];
  const model = scriptedModel(async ({ body }) => {
    const prompt = promptOf(body);
    const tokens = Math.ceil(prompt.length / charsPerToken);
    const kind = tokens > window ? 'refused' : isSummaryCall(prompt) ? 'summary' : 'turn';
    const index = calls.filter((call) => call.kind === kind).length;
    calls.push({ kind, prompt, tokens, body });
    if (kind === 'refused') return reply.httpError(400, words(tokens, window));
    const next = await (kind === 'summary' ? summary : turn)(index, prompt);
    return next.kind === 'message'
      ? { ...next, usage: next.usage ?? { promptTokens: tokens, completionTokens: 10 } }
      : next;
  });
  return { ...model, calls, of: (kind) => calls.filter((call) => call.kind === kind) };
}

/** The share of all that was sent which repeats the start of the request before it. */
export function repeatedShare(prompts) {
  let repeated = 0;
  for (const [at, prompt] of prompts.entries()) {
    const before = prompts[at - 1] ?? '';
    let same = 0;
    while (same < before.length && before[same] === prompt[same]) same++;
    repeated += same;
  }
  return repeated / prompts.reduce((sum, prompt) => sum + prompt.length, 0);
}
