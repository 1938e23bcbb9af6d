import { agent, createToolkit, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, onTestFinished } from 'vitest';
import { deferred, tool } from '../support/loop.js';

/** Calls the tool that the latest message names, as in "pay 5", and otherwise echoes. */
export function echoScript({ body }) {
  const { role, content } = body.messages.at(-1);
  const [, name, cents = 0] = (role === 'user' && /^(pay|slow|look)(?: (\d+))?$/.exec(content)) || [];
  return name ? reply.call(name, { cents: Number(cents) }) : reply.text(`re: ${content}`);
}

const inputSchema = { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] };

/**
 * A scripted agent on one store. Each `open` stands for another process: it reaches the store through an object of its
 * own, which has only `append` and `load`, and which `isDown` cuts off.
 */
export async function setUp({ script = echoScript, spec = {}, options = {}, store = memoryStore(), tools = [] } = {}) {
  const model = scriptedModel(script);
  const ran = [];
  const gate = deferred();
  onTestFinished(() => gate.resolve());
  const run = (name, wait?) => async (args, ctx) => {
    ran.push({ name, ...args, context: ctx.run.context });
    await wait;
    return `${name} ok`;
  };
  const extraTools = [
    tool('look', run('look'), { inputSchema }),
    tool('pay', run('pay'), { inputSchema, needsApproval: true }),
    tool('slow', run('slow', gate.promise), { inputSchema }),
    ...tools,
  ];
  const toolkit = await createToolkit({ builtins: false, extraTools });
  const support = agent('support', { soul: 'The secret policy.', ...spec });
  const all = { ...model.options, toolkit, pollMs: 5, ...options };

  function open(more = {}, id = 'ticket') {
    const link = { isDown: false };
    const reach =
      (method) =>
      async (...args) => {
        if (link.isDown) throw new Error('connection refused');
        return store[method](...args);
      };
    const own = { append: reach('append'), load: reach('load') };
    return Object.assign(support.thread(id, { ...all, store: own, ...more }), { link });
  }
  return { model, ran, store, support, options: { ...all, store }, open, finishSlow: gate.resolve };
}

export const until = (read) => expect.poll(read, { interval: 5, timeout: 10_000 });
export const said = async (thread) =>
  (await thread.messages()).filter(({ by }) => by === 'person').map(({ content }) => content);

/** Collects events in the background. */
export function watching(thread, options = {}) {
  const leaving = new AbortController();
  const seen = [];
  const ended = (async () => {
    for await (const each of thread.watch({ ...options, signal: leaving.signal })) seen.push(each);
  })().catch((error) => error);
  onTestFinished(() => leaving.abort());
  const ofType = (type) => seen.map(({ event }) => event).filter((event) => event.type === type);
  return { seen, ended, ofType, leave: () => leaving.abort() };
}

/** The saved events after a number. */
export async function saved(thread, after = 0) {
  const { seq } = await thread.state();
  const seen = [];
  if (after < seq) for await (const each of thread.watch({ after })) if (seen.push(each) && each.seq >= seq) break;
  return seen;
}
