import { agent, createLoopMachine, createToolkit, memoryStore, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createActor, fromPromise, toPromise } from 'xstate';
import { callEach, deferred, fails, never, tool, toolOutputs } from '../support/loop.js';

const task = (name, prompt = 'Do it.') => ({ name: 'task', args: { agent: name, prompt } });
const delegate = (...names) => reply.calls(names.map((name) => task(name)));
const named = (name, spec = {}) => agent(name, { soul: name, ...spec });
const yes = ({ id }) => ({ id, ok: true });
const toolNames = ({ body }) => body.tools.map((each) => each.function.name);

/** One scripted model for a whole team. Each agent's replies go by its own transcript. */
function cast(scripts) {
  const model = scriptedModel(
    ({ body: { messages } }) =>
      scripts[messages[0].content][messages.filter(({ role }) => role === 'assistant').length],
  );
  onTestFinished(model.assertDone);
  return {
    options: model.options,
    requestsOf: (name) => model.requests.filter(({ body }) => body.messages[0].content === name),
  };
}

describe('agent.run', () => {
  it('gives the agent the tools that it uses, by name or by value, and the built-ins', async () => {
    const toolkit = await createToolkit({ extraTools: [tool('read', never), tool('bash', never)] });
    const { options, requestsOf } = cast({ a: [reply.text('ok')] });
    await named('a', { uses: { tools: ['read', tool('own', never)] } }).run('go', { ...options, toolkit });
    expect(toolNames(requestsOf('a')[0])).toEqual(['todowrite', 'question', 'read', 'own']);
  });

  it("honours the spec's waitFor and onMetric, which a Loop does not", async () => {
    const [own, given] = [vi.fn(), vi.fn()];
    const deploy = tool('deploy', () => 'live', { needsApproval: true });
    const deployer = named('a', { uses: { tools: [deploy] }, waitFor: () => ({ ok: true }), onMetric: own });
    const { options } = cast({ a: [callEach('deploy'), reply.text('ok')] });
    expect((await deployer.loop(options, await createToolkit({ extraTools: [deploy] })).run('go')).status).toBe(
      'pending',
    );
    expect((await deployer.run('go', { ...options, onMetric: given })).status).toBe('done');
    expect([own.mock.calls.map(([{ event }]) => event), given.mock.calls.length]).toEqual([
      ['llm', 'tool', 'llm', 'run'],
      4,
    ]);
  });

  it.each([
    [{ uses: { tools: ['grep'] } }, /uses the tool "grep", but options.toolkit has only: todowrite, question/],
    [{ team: [named('m'), named('m')] }, /Two members of the team are named "m"/],
    [{ team: [named('m', { team: [named('n', { completion: { verify: fails } })] })] }, /maxAttempts/],
    [{ team: ['m'] }, /spec.team\[0\] must be/],
  ])('refuses a bad spec, also of a member, before any request: %#', async (spec, message) => {
    await expect(named('a', spec).run('go', cast({}).options)).rejects.toThrow(message);
  });
});

describe('a member', () => {
  it("has a fresh transcript, its own guardrails and gate, and counts in its parent's usage", async () => {
    const wipe = vi.fn();
    const verify = ({ text }) => ({ ok: text === 'second' });
    const member = named('m', {
      uses: { tools: [tool('wipe', wipe)] },
      guardrails: [() => 'no'],
      completion: { verify, maxAttempts: 2 },
    });
    const { options, requestsOf } = cast({
      lead: [delegate('m', 'stranger'), reply.text('ok')],
      m: [callEach('wipe'), reply.text('first'), reply.text('second')],
    });
    const outcome = await named('lead', { team: [member] }).run('secret plan', options);
    expect(toolOutputs(outcome.result.messages)).toEqual([
      'second',
      expect.stringContaining('Invalid arguments for task'),
    ]);
    expect(requestsOf('m')[0].body.messages.map(({ content }) => content)).toEqual(['m', 'Do it.']);
    expect([
      toolNames(requestsOf('m')[0]).includes('task'),
      wipe.mock.calls,
      outcome.turns,
      outcome.result.usage.totalTokens,
    ]).toEqual([false, [], 2, 10]);
  });

  it('that stops short is an error result with its stoppedBy', async () => {
    const { options } = cast({ lead: [delegate('m'), reply.text('ok')], m: [reply.text('done?')] });
    const { result } = await named('lead', {
      team: [named('m', { completion: { verify: fails, maxAttempts: 1 } })],
    }).run('go', options);
    expect(result.toolCalls).toMatchObject([
      { isError: true, output: expect.stringContaining('tests are red'), metadata: { cause: 'completion' } },
    ]);
  });

  it("starts no request once its siblings have spent their parent's tokens", async () => {
    const working = Array(9).fill(
      reply.call('todowrite', { todos: [] }, { usage: { promptTokens: 10, completionTokens: 0 } }),
    );
    const { options, requestsOf } = cast({ lead: [delegate('m', 'm')], m: working });
    const outcome = await named('lead', { team: [named('m')], budget: { maxTokens: 40 } }).run('go', options);
    expect([outcome.cause, requestsOf('m').length <= 5, outcome.result.usage.totalTokens]).toEqual([
      'maxTokens',
      true,
      2 + 10 * requestsOf('m').length,
    ]);
  });

  it('is cancelled with its parent, two levels down', async () => {
    const started = deferred();
    const leaf = named('leaf', {
      uses: { tools: [tool('slow', (_, { signal }) => (started.resolve(signal), never()))] },
    });
    const { options } = cast({ lead: [delegate('m')], m: [delegate('leaf')], leaf: [callEach('slow')] });
    const cancel = new AbortController();
    const ending = named('lead', { team: [named('m', { team: [leaf] })] }).run('go', {
      ...options,
      signal: cancel.signal,
    });
    const signal = await started.promise;
    cancel.abort();
    expect([(await ending).cause, signal.aborted, (await ending).result.usage.totalTokens]).toEqual([
      'cancelled',
      true,
      6,
    ]);
  });

  it('gets the actors that were provided to its parent', async () => {
    const callModel = fromPromise(async ({ input: { messages } }) => {
      const call = { id: 'c', function: { name: 'task', arguments: '{"agent":"m","prompt":"Do it."}' } };
      const delegates = messages[0].content === 'lead' && messages.length === 2;
      return {
        message: { role: 'assistant', content: `${messages[0].content} speaks`, tool_calls: delegates ? [call] : [] },
      };
    });
    const machine = createLoopMachine(named('lead', { team: [named('m')] }), cast({}).options).provide({
      actors: { callModel },
    });
    const { result } = await toPromise(createActor(machine, { input: { prompt: 'go' } }).start());
    expect(toolOutputs(result.messages)).toEqual(['m speaks']);
  });
});

describe('the tree is bounded', () => {
  it('by maxDepth, even for an agent that is its own member', async () => {
    const team = [];
    team.push(named('a', { team, budget: { maxDepth: 2 } }));
    const { options, requestsOf } = cast({ a: [delegate('a'), reply.text('ok')] });
    await team[0].run('go', options);
    expect(requestsOf('a').flatMap(({ body }) => toolOutputs(body.messages))).toEqual([
      expect.stringContaining('maxDepth'),
      'ok',
      'ok',
    ]);
  });

  it('by maxChildren and maxConcurrent', async () => {
    const log = [];
    const work = tool('work', async () => {
      log.push('start');
      await new Promise((resolve) => setImmediate(resolve));
      log.push('end');
    });
    const { options } = cast({
      lead: [delegate('m', 'm', 'm'), reply.text('ok')],
      m: [callEach('work'), reply.text('worked')],
    });
    const lead = named('lead', {
      team: [named('m', { uses: { tools: [work] } })],
      budget: { maxChildren: 2, maxConcurrent: 1 },
    });
    expect(toolOutputs((await lead.run('go', options)).result.messages)).toEqual([
      'worked',
      'worked',
      expect.stringContaining('maxChildren (2)'),
    ]);
    expect(log).toEqual(['start', 'end', 'start', 'end']);
  });

  it.each([
    ['a hook answers for', { result: 'Not that.' }],
    ['a person refuses', pending({ kind: 'check', prompt: 'This?' })],
  ])('by maxChildren, which does not count a call that %s', async (_, first) => {
    const { options } = cast({ lead: [delegate('m'), delegate('m'), reply.text('ok')], m: [reply.text('worked')] });
    const lead = named('lead', {
      team: [named('m')],
      budget: { maxChildren: 1 },
      hooks: { beforeTool: ({ turn }) => (turn === 0 ? first : undefined) },
      waitFor: () => ({ ok: false }),
    });
    expect((await lead.run('go', options)).result.toolCalls[1].output).toBe('worked');
  });
});

describe("a member's requests", () => {
  function team() {
    const ran = [];
    const tools = ['build', 'a', 'b'].map((name) =>
      tool(name, () => (ran.push(name), `${name} ran`), { needsApproval: name !== 'build' }),
    );
    const lead = named('lead', {
      team: [named('m', { team: [named('leaf', { uses: { tools } })] })],
      budget: { maxChildren: 1 },
    });
    const scripts = {
      lead: [delegate('m'), reply.text('ok')],
      m: [delegate('leaf'), reply.text('m ok')],
      leaf: [callEach('build', 'a', 'b'), reply.text('leaf ok')],
    };
    return { ran, lead, ...cast(scripts) };
  }

  it.each([false, true])(
    'come up two levels, and are answered one at a time with no work redone (store: %s)',
    async (isStored) => {
      const { ran, lead, options, requestsOf } = team();
      const all = { ...options, ...(isStored && { store: memoryStore() }) };
      const from = ({ runId, checkpoint }) => (isStored ? runId : JSON.parse(JSON.stringify(checkpoint)));
      const first = await lead.run('go', all);
      expect(first.requests).toMatchObject([
        { agent: 'leaf', call: { name: 'a' } },
        { agent: 'leaf', call: { name: 'b' } },
      ]);
      const second = await lead.resume(from(first), { ...all, answers: [yes(first.requests[1])] });
      expect(second.requests).toEqual([first.requests[0]]);
      const last = await lead.resume(from(second), {
        ...all,
        answers: [{ id: first.requests[0].id, ok: false, reason: 'no' }],
      });

      expect([last.status, ran, last.result.usage.totalTokens]).toEqual(['done', ['build', 'b'], 12]);
      expect(toolOutputs(requestsOf('leaf')[1].body.messages)).toEqual([
        'build ran',
        expect.stringContaining('refused: no'),
        'b ran',
      ]);
    },
  );

  it('are answered together, or inline with each asked once', async () => {
    const { ran, lead, options } = team();
    const paused = await lead.run('go', options);
    expect((await lead.resume(paused.checkpoint, { ...options, answers: paused.requests.map(yes) })).status).toBe(
      'done',
    );

    const waitFor = vi.fn(async ({ call }) => {
      // The second answer arrives while the member works on the first.
      if (call.name === 'b') await vi.waitFor(() => expect(ran).toHaveLength(5), { interval: 1 });
      return { ok: true };
    });
    expect((await lead.run('go', { ...options, waitFor })).status).toBe('done');
    expect([ran, waitFor.mock.calls.length]).toEqual([['build', 'a', 'b', 'build', 'a', 'b'], 2]);
  });
});

describe('agent.asTool', () => {
  it('runs as a member in a plain loop, and by itself in a toolkit', async () => {
    const { options } = cast({
      lead: [reply.call('reviewer', { prompt: 'Review.' }), reply.text('ok')],
      reviewer: [reply.call('question', { questions: [{ question: 'Which?' }] }), reply.text('fine')],
    });
    const toolkit = await createToolkit({ extraTools: [named('reviewer').asTool(options)] });
    const loop = named('lead').loop(options, toolkit);
    const paused = await loop.run('go');
    const { result } = await loop.resume(paused.checkpoint, { answers: paused.requests.map(yes) });
    expect([toolOutputs(result.messages), result.usage.totalTokens]).toEqual([['fine'], 8]);
    expect(await toolkit.execute('reviewer', { prompt: 'Review.' })).toMatchObject({
      isError: true,
      output: expect.stringContaining('Which?'),
    });
  });
});

describe('a member that has paused', () => {
  function pausing(spec = {}, first = delegate('m')) {
    const ran = [];
    const [fx, ask] = ['fx', 'ask'].map((name) => tool(name, () => ran.push(name), { needsApproval: name === 'ask' }));
    const lead = named('lead', { team: [named('m', { uses: { tools: [fx, ask] } })], uses: { tools: [fx] }, ...spec });
    return { ran, lead, ...cast({ lead: [first, reply.text('ok')], m: [callEach('fx', 'ask'), reply.text('m ok')] }) };
  }

  it('keeps its place in maxToolCalls', async () => {
    const { ran, lead, options } = pausing({ budget: { maxToolCalls: 1 } }, reply.calls([task('m'), { name: 'fx' }]));
    const paused = await lead.run('go', options);
    const { cause } = await lead.resume(paused.checkpoint, { ...options, answers: paused.requests.map(yes) });
    expect([cause, ran]).toEqual(['maxToolCalls', ['fx', 'ask']]);
  });

  it('is said to have worked, if its call then does not go on', async () => {
    const verdicts = ['allow', 'one task only'];
    const { lead, options } = pausing({ guardrails: [() => verdicts.shift()] });
    const paused = await lead.run('go', options);
    const { result } = await lead.resume(paused.checkpoint, { ...options, answers: paused.requests.map(yes) });
    expect(result.toolCalls[0].output).toMatch(/^denied: one task only\n.*part of its work/);
  });

  it('is not thrown away by a resume that cannot reach or read it', async () => {
    const { lead, options } = pausing();
    const { checkpoint } = await lead.run('go', options);
    await expect(lead.loop(options).resume(checkpoint)).rejects.toThrow(/paused member "m".*agent.resume/);
    checkpoint.calls[0].member.checkpoint.version = 3;
    await expect(lead.resume(checkpoint, options)).rejects.toMatchObject({ code: 'newerVersion' });
  });

  it('takes an answer that came in time, however long it then waited for its turn', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const slow = tool('slow', (_, { answer }) => {
      if (!answer) return pending({ kind: 'x', prompt: 'y', expiresAt: Date.now() + 500 });
      vi.setSystemTime(Date.now() + 900);
      return 'ran';
    });
    const { options, requestsOf } = cast({
      lead: [delegate('m', 'm'), reply.text('ok')],
      m: [callEach('slow'), reply.text('m ok')],
    });
    const lead = named('lead', { team: [named('m', { uses: { tools: [slow] } })], budget: { maxConcurrent: 1 } });
    const paused = await lead.run('go', options);
    await lead.resume(paused.checkpoint, { ...options, answers: paused.requests.map(yes) });
    expect(requestsOf('m').flatMap(({ body }) => toolOutputs(body.messages))).toEqual(['ran', 'ran']);
  });

  it('grows a stored run linearly', async () => {
    async function stored(count) {
      const big = tool('big', () => 'x'.repeat(1000), { needsApproval: true });
      const lead = named('lead', { team: [named('m', { uses: { tools: [big] }, budget: { maxTurns: 99 } })] });
      const all = {
        ...cast({
          lead: [delegate('m'), reply.text('ok')],
          m: [...Array(count).fill(callEach('big')), reply.text('m ok')],
        }).options,
        store: memoryStore(),
      };
      let outcome = await lead.run('go', all);
      while (outcome.status === 'pending')
        outcome = await lead.resume(outcome.runId, { ...all, answers: outcome.requests.map(yes) });
      expect(outcome.status).toBe('done');
      return (await all.store.load(outcome.runId)).join('').length;
    }
    expect((await stored(24)) / (await stored(6))).toBeLessThan(4.5);
  });
});

it("starts no tool of a member while its parent's write is failing", async () => {
  const inner = memoryStore();
  const slowFailure = async () => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    throw new Error('disk full');
  };
  const store = { ...inner, append: (entry) => (entry.seq < 2 ? inner.append(entry) : slowFailure()) };
  const fx = vi.fn();
  const { options } = cast({ lead: [delegate('m')], m: [callEach('fx'), reply.text('m ok')] });
  const { cause } = await named('lead', { team: [named('m', { uses: { tools: [tool('fx', fx)] } })] }).run('go', {
    ...options,
    store,
  });
  expect([cause, fx.mock.calls]).toEqual(['store', []]);
});

it("keeps each agent's key from the other", async () => {
  const keys = ['sk-lead-0123456789', 'sk-member-0123456789'];
  const uses = { tools: [tool('env', () => keys.join())] };
  const { options, requestsOf } = cast({
    lead: [reply.calls([{ name: 'env' }, { name: 'm', args: { prompt: 'Go.' } }]), reply.text('ok')],
    m: [callEach('env'), reply.text('m ok')],
  });
  const member = named('m', { uses }).asTool({ ...options, apiKey: keys[1] });
  await named('lead', { uses: { tools: [...uses.tools, member] } }).run('go', { ...options, apiKey: keys[0] });
  const sent = [requestsOf('lead')[1], requestsOf('m')[1]].map(({ body }) => toolOutputs(body.messages)[0]);
  expect(sent).toEqual(Array(2).fill('[redacted:credential],[redacted:credential]'));
});
