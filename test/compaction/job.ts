import { agent, createToolkit, defineTool } from 'loopchart';
import { reply } from 'loopchart/testing';
import { windowedModel } from './server.js';

export const SOUL = 'You are a careful reader.';
export const TASK = 'Read every page, then say so.';

export const pageOf = (page, chars) => `page ${page} begins ${'lorem ipsum '.repeat(chars / 12)}page ${page} ends`;
export const readPage = (page) => reply.call('read', { page });
export const reads = (turns) => (index) => (index < turns ? readPage(index) : reply.text('All read.'));

export function reader(run) {
  const inputSchema = { type: 'object', properties: { page: { type: 'number' } } };
  return defineTool({ name: 'read', description: 'Reads a page', inputSchema, run });
}

/** An agent that reads pages of `chars` characters, against a scripted model with a window. */
export async function setUpJob({
  turns = 12,
  chars = 2000,
  window = 4000,
  options = {},
  spec = {},
  tools = [],
  page = (number) => pageOf(number, chars),
  ...server
} = {}) {
  const model = windowedModel({ window, turn: reads(turns), ...server });
  const toolkit = await createToolkit({ builtins: false, extraTools: [reader((args) => page(args.page)), ...tools] });
  const worker = agent('reader', { soul: SOUL, ...spec });
  const all = { ...model.options, maxTurns: 1000, compaction: { windowTokens: window }, ...options };
  return { model, worker, toolkit, options: all, loop: worker.loop(all, toolkit) };
}

/** {@link setUpJob}, and one run. It fails if the model was sent an invalid history. */
export async function runJob({ prompt = TASK, history, onEvent, ...config } = {}) {
  const job = await setUpJob({ ...config, options: { stream: false, ...config.options } });
  const events = [];
  for await (const event of job.loop.stream(prompt, { history })) {
    events.push(event);
    onEvent?.(event, job.loop);
  }
  job.model.assertDone();
  const compactions = events.filter(({ type }) => type === 'compaction');
  return { ...job, events, compactions, outcome: events.at(-1).outcome, last: job.model.calls.at(-1)?.prompt };
}
