import { setImmediate } from 'node:timers/promises';
import { agent, createToolkit, defineTool, memoryStore, pending } from '../../src/index.js';
import { START, sleep } from './clock.js';
import { line, requestLines } from './lines.js';

export const RUN_ID = 'run';

/** All that surrounds one play of a scenario, and notes what the run does to it. `stored` is what the store holds. */
export async function createWorld(scenario, stored) {
  const seen = { events: [], requests: [], effects: [], callbacks: [], metrics: [], outcomes: [] };
  const store = stored && (await slowStore(stored, scenario.storeFault));
  const moments = [];
  const mark = (what) => moments.push({ what, entries: store?.entries.length });
  const note = (list, what, value) => seen[list].push(`${Date.now() - START} ms: ${what} ${line(value)}`);
  const effect = (what, value) => {
    mark(what);
    note('effects', what, value);
  };
  const noting = (what, callback) =>
    callback &&
    ((event, ...rest) => {
      const { messages, tools, ...brief } = event;
      if (what === 'verify') mark(what);
      note('callbacks', what, { ...brief, messages: messages?.length, tools: tools?.length });
      return callback(event, ...rest);
    });

  const agentOf = (name, { spec = {}, team = {} }) => {
    const { completion, waitFor } = spec;
    const members = Object.entries(team).map(([member, part]) => agentOf(member, part));
    return agent(name, {
      soul: name,
      ...spec,
      ...(completion && { completion: { ...completion, verify: noting('verify', completion.verify) } }),
      ...(waitFor && { waitFor: noting('waitFor', waitFor) }),
      ...(members.length > 0 && { team: members }),
    });
  };
  const { hooks = {}, waitFor } = scenario.options ?? {};
  const options = {
    model: 'scripted',
    provider: scriptedProvider(scenario, (name, request) => {
      mark(`model call of ${name}`);
      seen.requests.push(requestLines(request, Date.now() - START));
    }),
    // When the scenarios were recorded, only a run's metric named its run.
    onMetric: (metric) => seen.metrics.push(line(metric.event === 'run' ? metric : { ...metric, runId: undefined })),
    ...scenario.options,
    hooks: Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, noting(name, hook)])),
    ...(waitFor && { waitFor: noting('waitFor', waitFor) }),
    ...(store && { store }),
  };
  const tools = toolsOf(effect);
  const plain = await createToolkit({ extraTools: tools });
  const asTools = Object.entries(scenario.asTools ?? {}).map(([name, part]) =>
    agentOf(name, part).asTool({ model: 'scripted-too', provider: options.provider, toolkit: plain }),
  );
  const toolkit = await createToolkit({ extraTools: [...tools, ...asTools] });
  return { lead: agentOf('lead', scenario), options, toolkit, store, seen, moments, mark };
}

function scriptsOf(name, { script, team, asTools }) {
  return [[name, script], ...Object.entries({ ...team, ...asTools }).flatMap((member) => scriptsOf(...member))];
}

/** It picks a reply by the transcript, so it serves a resumed run too. A list is one model call's successive tries. */
function scriptedProvider(scenario, onRequest) {
  const scripts = Object.fromEntries(scriptsOf('lead', scenario));
  const tries = new Map();
  return {
    name: 'scripted',
    async complete(request, { signal, onDelta }) {
      const name = request.messages[0].content;
      const turn = request.messages.filter(({ role }) => role === 'assistant').length;
      onRequest(name, request);
      const tried = tries.get(`${name} ${turn}`) ?? 0;
      tries.set(`${name} ${turn}`, tried + 1);
      const steps = [scripts[name][turn] ?? scripts[name].at(-1)].flat();
      const { ms = 10, deltas = [], error, content = null, calls, ...rest } = steps[tried] ?? steps.at(-1);
      await sleep(ms);
      for (const delta of deltas) {
        signal.throwIfAborted();
        onDelta(typeof delta === 'string' ? { type: 'text', text: delta } : delta);
        await sleep(2);
      }
      if (error) throw error();
      const tool_calls = calls?.map(([tool, args, id], index) => ({
        id: id ?? `${name}${turn}${'abcdefgh'[index]}`,
        type: 'function',
        function: { name: tool, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
      }));
      const usage = { promptTokens: 7, completionTokens: 3, totalTokens: 10 };
      return { message: { role: 'assistant', content, ...(calls && { tool_calls }) }, usage, ...rest };
    },
  };
}

/** Each tool takes `args.ms`, or 10 ms. Calls that overlap are given different times, so that their order is certain. */
function toolsOf(effect) {
  const inputSchema = { type: 'object', properties: { ms: { type: 'integer' } } };
  const tool = (name, more, result = () => `${name} ok`) =>
    defineTool({
      name,
      description: `The tool ${name}.`,
      inputSchema,
      ...more,
      async run(args, ctx) {
        const { callKey, answer, request, signal } = ctx;
        effect(name, { args, callKey, answer, request });
        await watched(name, args.ms ?? 10, signal);
        return result(args, ctx);
      },
    });
  const watched = async (name, ms, signal) => {
    const onAbort = () => effect(`abort of ${name}`, {});
    signal.addEventListener('abort', onAbort);
    await sleep(ms);
    signal.removeEventListener('abort', onAbort);
  };
  const expiry = ({ expiresMs }) => expiresMs && { expiresAt: START + expiresMs };
  return [
    tool('pay'),
    tool('look', { idempotent: true }, () => ({ output: 'seen', isError: false, metadata: { rows: 2 } })),
    tool('crash', {}, () => Promise.reject(new Error('The disk is full.'))),
    tool('hurried', { timeoutMs: 25 }),
    tool('deploy', { needsApproval: true }),
    tool('ponder', { needsApproval: ({ risky = false }) => sleep(20).then(() => risky) }),
    tool('login', {}, (args, { request, answer }) =>
      request?.kind === 'login' ? answer.data : pending({ kind: 'login', prompt: 'Sign in.', ...expiry(args) }),
    ),
    tool('signTwice', { needsApproval: true }, (_, { request }) =>
      request.kind === 'sign' ? 'signed' : pending({ kind: 'sign', prompt: 'Sign it.', data: { page: 2 } }),
    ),
    tool('build', {}, ({ jobMs = 50, fails }, { background }) => {
      background('compile', async (signal) => {
        effect('job', { jobMs });
        await watched('job', jobMs, signal);
        if (fails) throw new Error('It does not compile.');
        return 'built';
      });
      return 'started';
    }),
  ];
}

/** A write lands only after all else has had its turn, so a run that does not wait for it is seen to be ahead. */
async function slowStore(stored, fault) {
  const inner = memoryStore();
  const entries = [...stored];
  for (const [seq, entry] of stored.entries()) await inner.append({ runId: RUN_ID, agent: 'lead', seq, ...entry });
  const store = {
    entries,
    writing: 0,
    load: inner.load,
    async append(entry) {
      store.writing += 1;
      await setImmediate();
      store.writing -= 1;
      if (fault && Date.now() - START >= fault.fromMs) {
        if (fault.isConflict) return false;
        throw new Error('The database is down.');
      }
      const isAdded = await inner.append(entry);
      if (isAdded) entries.push({ status: entry.status, data: entry.data });
      return isAdded;
    },
  };
  return store;
}
