import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool } from '../../dist/index.js';
import { reply, scriptedModel } from '../../dist/testing/index.js';

const CHARS_PER_TOKEN = 4;

/** What a long job sends, for each size of result. */
export async function measure({ resultSizes, ...job }) {
  const jobs = [];
  for (const resultBytes of resultSizes) jobs.push({ resultBytes, ...(await send({ ...job, resultBytes })) });
  return { jobs };
}

/** The server counts a request's tools and messages, and refuses one that is too large or is no valid history. */
async function send({ turns, windowTokens, resultBytes }) {
  const sent = { tokens: 0, repeated: 0, summaries: 0 };
  let previous = '';
  let turn = 0;
  const model = scriptedModel(({ body }) => {
    const prompt = JSON.stringify([body.tools, body.messages]);
    const promptTokens = Math.ceil(prompt.length / CHARS_PER_TOKEN);
    sent.tokens += promptTokens;
    sent.repeated += Math.floor(sharedStart(previous, prompt) / CHARS_PER_TOKEN);
    previous = prompt;
    if (promptTokens > windowTokens)
      return reply.httpError(400, `The maximum context length is ${windowTokens} tokens.`);
    const usage = { promptTokens, completionTokens: 10 };
    if (!body.tools) return reply.text(`Summary ${++sent.summaries}. `.padEnd(2000, 'So far, so good. '), { usage });
    return ++turn < turns ? reply.call('read', { page: turn }, { usage }) : reply.text('All read.', { usage });
  });
  const read = defineTool({
    name: 'read',
    description: 'Reads a page.',
    inputSchema: { type: 'object', properties: { page: { type: 'number' } } },
    run: ({ page }) => `Page ${Number(page)}. `.padEnd(resultBytes, 'Some words of it. '),
  });
  const outcome = await agent('reader', { soul: 'Read with care.', budget: { maxTurns: turns } })
    .loop(
      { ...model.options, compaction: { windowTokens } },
      await createToolkit({ builtins: false, extraTools: [read] }),
    )
    .run('Read every page.');
  model.assertDone();
  assert.deepEqual([outcome.status, outcome.turns], ['done', turns], outcome.stoppedBy);
  return sent;
}

function sharedStart(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
