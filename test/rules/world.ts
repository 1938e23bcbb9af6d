import { agent, createToolkit } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { onTestFinished } from 'vitest';
import { tool } from '../support/loop.js';

/** `calls('find:a', 'pay')` is one reply, whose first call has the id "a". */
export const calls = (...texts) =>
  reply.calls(texts.map((text) => text.split(':')).map(([name, id]) => ({ name, args: id ? { id } : {} })));

export const done = reply.text('Done.');

/**
 * An agent on a scripted model, whose tools note when they start and end. A call with the id "bad" fails.
 * `tools` adds fields to a tool's definition.
 */
export async function world(script, spec, { tools = {}, options = {} } = {}) {
  const model = scriptedModel(script);
  onTestFinished(model.assertDone);
  const trace = [];
  const noting = (name) => async (args) => {
    const call = args.id ? `${name}:${args.id}` : name;
    trace.push(`+${call}`);
    await new Promise(setImmediate);
    trace.push(`-${call}`);
    return { output: 'ok', isError: args.id === 'bad' };
  };
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
  const toolkit = await createToolkit({
    builtins: false,
    extraTools: ['edit', 'test', 'deploy', 'find', 'pay'].map((name) =>
      tool(name, noting(name), { inputSchema, ...tools[name] }),
    ),
  });
  const worker = agent('worker', spec);
  const all = { ...model.options, toolkit, ...options };
  const events = [];
  return {
    model,
    worker,
    toolkit,
    options: all,
    trace,
    started: () => trace.filter((step) => step.startsWith('+')).map((step) => step.slice(1)),
    events: (type) => events.filter((event) => event.type === type),
    sent: (index) => model.requests.at(index).body,
    run: async (more = {}) => {
      for await (const event of worker.stream('go', { ...all, ...more })) events.push(event);
      return events.at(-1).outcome;
    },
    /** Answers all of a paused run's requests, from a checkpoint that has been through JSON. */
    answer: ({ checkpoint, requests }, answer = { ok: true }, by = worker) =>
      by.resume(JSON.parse(JSON.stringify(checkpoint)), {
        ...all,
        answers: requests.map(({ id }) => ({ id, ...answer })),
      }),
  };
}
