import { agent, createToolkit, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

/**
 * An agent on a scripted model that goes by the transcript alone, so that a second one, with the same code or with
 * changed code, can go on with the first one's run. `asMember` puts it under a lead, which delegates once.
 */
export async function deploy(replies, { tools = [], spec = {}, options = {}, asMember = false } = {}) {
  const scripts = {
    worker: replies,
    lead: [reply.call('task', { agent: 'worker', prompt: 'Do it.' }), reply.text('Led.')],
  };
  const model = scriptedModel(
    ({ body: { messages } }) =>
      scripts[messages[0].content][messages.filter(({ role }) => role === 'assistant').length],
  );
  const worker = agent('worker', { soul: 'worker', ...spec });
  const top = asMember ? agent('lead', { soul: 'lead', team: [worker] }) : worker;
  const all = { ...model.options, ...options, toolkit: await createToolkit({ builtins: false, extraTools: tools }) };
  return {
    model,
    run: (more = {}) => top.run('go', { ...all, runId: 'r', ...more }),
    resume: (from, more = {}) => top.resume(JSON.parse(JSON.stringify(from)), { ...all, ...more }),
    /** The messages of the worker's latest model call. */
    sent: () => model.requests.findLast(({ body }) => body.messages[0].content === 'worker').body.messages,
  };
}

export const approving = ({ requests }) => ({ answers: requests.map(({ id }) => ({ id, ok: true })) });

/** For each write of the run "r", a store as a crash just after that write would have left it. */
export async function crashesOf(store) {
  const entries = await store.load('r');
  return Promise.all(
    entries.map(async (_, last) => {
      const left = memoryStore();
      for (const [seq, data] of entries.slice(0, last + 1).entries()) {
        await left.append({ runId: 'r', seq, data, agent: 'worker', status: 'running' });
      }
      return left;
    }),
  );
}
