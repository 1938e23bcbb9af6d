import { agent, ModelError, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import OpenAI from 'openai';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callAdd, callEach, setUp, throwing, tool } from '../support/loop.js';

const DOWN = reply.httpError(503, 'Down.');
const DONE = reply.text('Done.');
const [OWN_KEY, SPARE_KEY] = ['sk-own-0123456789', 'sk-spare-0123456789'];

/** A second scripted server, as a fallback. */
function spare(script, fields = {}) {
  const server = scriptedModel(script);
  onTestFinished(server.assertDone);
  const { fetch } = server.options;
  return {
    server,
    fallback: { model: 'spare', baseUrl: 'http://spare.invalid/v1', apiKey: SPARE_KEY, fetch, ...fields },
  };
}

async function streamed(script, fallbacks, { options = {}, prompt = 'go', ...config } = {}) {
  const parts = await setUp(script, { ...config, options: { retries: 1, fallbacks, ...options } });
  const events = [];
  for await (const event of parts.loop.stream(prompt, { runId: 'r' })) events.push(event);
  const of = (type) => events.filter((event) => event.type === type);
  const models = parts.model.requests.map(({ body }) => body.model);
  return { ...parts, events, of, models, outcome: events.at(-1).outcome };
}

describe('a fallback', () => {
  it.each(['openai', 'responses', 'anthropic'])(
    'in the style %s takes over once the retries are spent',
    async (style) => {
      const { server, fallback } = spare([callAdd(), DONE], { style });
      const metrics = [];
      const options = { onMetric: (metric) => metrics.push(metric), store: memoryStore() };
      const { outcome, of, added, loop } = await streamed([callAdd(), DOWN, DOWN], [fallback], { options });
      expect([outcome.status, outcome.result.model, added.length]).toEqual(['done', 'spare', 2]);
      expect(server.requests.map(({ body }) => body.model)).toEqual(['spare', 'spare']);
      expect(of('fallback')).toMatchObject([{ from: 'scripted', model: 'spare', error: { status: 503 } }]);
      expect(of('usage').map(({ model }) => model)).toEqual(['scripted', 'spare', 'spare']);
      const answered = metrics
        .filter(({ model, isError }) => model && !isError)
        .map(({ event, model }) => `${event} ${model}`);
      expect(answered).toEqual(['llm scripted', 'llm spare', 'llm spare', 'run spare']);
      expect((await loop.resume('r')).result).toEqual(outcome.result);
    },
  );

  it('discards what the failed model had streamed', async () => {
    const provider = {
      name: 'flaky',
      async complete({ model }, { onDelta }) {
        onDelta({ type: 'text', text: model });
        await new Promise(setImmediate);
        if (model === 'own') throw new ModelError('Lost.', { retryable: true });
        return { message: { role: 'assistant', content: model } };
      },
    };
    const seen = [];
    for await (const event of agent('a').stream('go', {
      provider,
      model: 'own',
      retries: 0,
      fallbacks: [{ model: 'spare' }],
    })) {
      if (['text', 'discard', 'fallback'].includes(event.type)) seen.push(event.text ?? event.type);
    }
    expect(seen).toEqual(['own', 'discard', 'fallback', 'spare']);
  });

  it.each([
    ['a spent quota', [reply.httpError(429, 'No quota.', { code: 'insufficient_quota' })]],
    ['a 402', [reply.httpError(402, 'Pay.')]],
    ['spent credit', [reply.httpError(400, 'Your credit balance is too low to access the API.')]],
    ['a wait of an hour', [reply.httpError(429, 'Later.', { headers: { 'retry-after': '3600' } })]],
    ['lost connections', [reply.networkError(), reply.networkError()]],
    ['empty replies', [reply.text(''), reply.text('')]],
  ])('follows %s', async (_, failures) => {
    const { outcome, models } = await streamed([...failures, DONE], [{ model: 'small' }]);
    expect([outcome.status, models]).toEqual(['done', [...failures.map(() => 'scripted'), 'small']]);
  });

  it.each([
    ['a bad request', [reply.httpError(400, 'Bad.')], 'model'],
    ['a bad key', [reply.httpError(401, 'Who?')], 'model'],
    ['an overflow', [reply.httpError(400, 'The prompt is too long.')], 'model'],
    ['a refusal', [reply.filtered()], 'contentFilter'],
    ['a hook that fails', [], 'hook', { beforeLLM: throwing(new ModelError('Down.', { status: 503 })) }],
  ])('does not follow %s', async (_, script, cause, hooks?) => {
    const { outcome, of } = await streamed(script, [{ model: 'small' }], { options: { hooks } });
    expect([outcome.cause, of('fallback')]).toEqual([cause, []]);
  });

  it('gives each model its retries, once a turn, and comes round to the first', async () => {
    const script = [DOWN, DOWN, callAdd(), ...Array(6).fill(DOWN)];
    const { outcome, models } = await streamed(script, [{ model: 'b' }, { model: 'c' }]);
    expect(models.join(' ')).toBe('scripted scripted b b b c c scripted scripted');
    expect([outcome.cause, outcome.result.model]).toEqual(['model', 'b']);
  });

  it('keeps its own model, whatever beforeLLM chooses', async () => {
    const options = { hooks: { beforeLLM: () => ({ model: 'chosen' }) }, retries: 0 };
    const { models, of } = await streamed([DOWN, DONE], [{ model: 'small' }], { options });
    expect([models, of('fallback')[0].from]).toEqual([['chosen', 'small'], 'chosen']);
  });

  it('is passed over if it cannot carry an attachment', async () => {
    const blind = { name: 'blind', accepts: () => false, complete: vi.fn() };
    const prompt = [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }];
    const { outcome, of } = await streamed([DOWN, DOWN, DONE], [{ model: 'b', provider: blind }, { model: 'c' }], {
      prompt,
    });
    expect([outcome.result.model, blind.complete.mock.calls]).toEqual(['c', []]);
    expect(of('fallback')[1].error.message).toContain('"b" cannot carry');
  });

  it('writes a summary that the first model cannot', async () => {
    const model = scriptedModel(({ body }) => {
      if (!body.tools) return body.model === 'small' ? reply.text('So far.') : DOWN;
      return body.model === 'small' ? DONE : reply.calls([{ name: 'think' }], { text: 'word '.repeat(300) });
    });
    const options = { ...model.options, retries: 0, maxTurns: 30, fallbacks: [{ model: 'small' }] };
    const worker = agent('a', { uses: { tools: [tool('think', () => 'ok')] } });
    expect((await worker.run('go', { ...options, compaction: { windowTokens: 4000 } })).status).toBe('done');
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('So far.');
  });

  it.each([
    [{ model: 'b', apiKey: SPARE_KEY }, 'options.fallbacks must be a list'],
    [[{}], 'options.fallbacks[0].model must be'],
    [[{ model: 'b', baseURL: 'x' }], 'use baseUrl'],
    [[{ model: 'b', baseUrl: 'x' }], 'In options.fallbacks[0]: baseUrl must be an http'],
    [[{ model: 'b', style: 'openai', provider: { name: 'p', complete() {} } }], 'style has no effect beside provider'],
  ])('refuses %j', async (fallbacks, message) => {
    const { loop } = await setUp([], { options: { fallbacks } });
    const error = await loop.run('go').catch((thrown) => thrown);
    expect([error.message.includes(message), error.message.includes(SPARE_KEY)]).toEqual([true, false]);
  });
});

describe('credentials', () => {
  const own = {
    apiKey: OWN_KEY,
    headers: { 'x-team-token': 'team-0123456789' },
    requestParams: { seed: 7 },
    retries: 0,
  };
  const last = async (fallback, options = {}) =>
    (await streamed([DOWN, DONE], [{ model: 'b', ...fallback }], { options: { ...own, ...options } })).model
      .requests[1];

  it.each([{}, { baseUrl: 'http://scripted.invalid/v1/' }])(
    'go with %j, which is the same server',
    async (fallback) => {
      const { headers, body } = await last(fallback);
      expect([headers.authorization, headers['x-team-token'], body.seed]).toEqual([
        `Bearer ${OWN_KEY}`,
        'team-0123456789',
        7,
      ]);
    },
  );

  it.each([
    { baseUrl: 'http://spare.invalid/v1' },
    { baseUrl: 'http://scripted.invalid/other/v1' },
    { baseUrl: 'http://spare.invalid', style: 'anthropic' },
  ])("do not go with %j, nor do the environment's", async (fallback) => {
    for (const name of ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'OPENAI_ORG_ID']) vi.stubEnv(name, 'env-0123456789');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-gate: env-0123456789');
    const { url, headers, body } = await last(fallback);
    expect([url.startsWith(fallback.baseUrl), body.seed]).toEqual([true, undefined]);
    expect(JSON.stringify(headers)).not.toContain('0123456789');
  });

  it("of another vendor come from that vendor's variables", async () => {
    vi.stubEnv('ANTHROPIC_BASE_URL', 'http://claude.invalid');
    vi.stubEnv('ANTHROPIC_API_KEY', 'sk-ant-environment');
    const { url, headers } = await last({ style: 'anthropic' });
    expect([url, headers['x-api-key']]).toEqual(['http://claude.invalid/v1/messages', 'sk-ant-environment']);
    expect(JSON.stringify(headers)).not.toContain('0123456789');
  });

  it("of a second account win over the loop's header", async () => {
    const { headers } = await last({ apiKey: SPARE_KEY }, { headers: { Authorization: `Bearer ${OWN_KEY}` } });
    expect(headers.authorization).toBe(`Bearer ${SPARE_KEY}`);
  });

  it('of a client stay with it', async () => {
    const { options, requests } = scriptedModel(() => DOWN);
    const { server, fallback } = spare([DONE], { apiKey: undefined });
    const client = new OpenAI({ baseURL: options.baseUrl, apiKey: OWN_KEY, fetch: options.fetch });
    await agent('a').run('go', { client, model: 'a', retries: 0, fallbacks: [{ model: 'b' }, fallback] });
    const keys = [...requests, ...server.requests].map(({ headers }) => headers.authorization);
    expect(keys).toEqual([`Bearer ${OWN_KEY}`, `Bearer ${OWN_KEY}`, undefined]);
  });

  it('are all scrubbed, from errors, results and the store', async () => {
    const both = `${OWN_KEY} ${SPARE_KEY}`;
    const { server, fallback } = spare([reply.httpError(401, both)]);
    const store = memoryStore();
    const config = { tools: [tool('env', () => both)], options: { ...own, store } };
    const { events } = await streamed([callEach('env'), reply.httpError(503, both)], [fallback], config);
    const kept = JSON.stringify([events, await store.load('r'), server.requests[0].body]);
    expect(kept).toContain('[redacted:credential]');
    expect(kept).not.toContain('0123456789');
  });
});

describe('after a fallback', () => {
  const SCRIPT = [callEach('ship'), DONE];
  /** The model `scripted` is down unless `isUp`, and any other follows the script. */
  async function deployed(options, { isUp = false, needsApproval = false, asMember = false, ran = [] } = {}) {
    const tools = [tool('ship', () => ran.push('ship'), { needsApproval })];
    const down = scriptedModel(() => DOWN).fetch;
    const fetch = (url, init) =>
      (JSON.parse(init.body).model === 'scripted' && !isUp ? down : parts.model.fetch)(url, init);
    const parts = await deploy(SCRIPT, { tools, asMember, options: { fetch, retries: 0, ...options } });
    return { ...parts, ran, answered: () => parts.model.requests.map(({ body }) => body.model) };
  }
  const fallbacks = [{ model: 'spare' }];

  it('a pause ends on the own model if that is back, even under code with no fallbacks', async () => {
    const paused = await (await deployed({ fallbacks }, { needsApproval: true })).run();
    const { resume, answered } = await deployed({}, { needsApproval: true, isUp: true });
    const outcome = await resume(paused.checkpoint, approving(paused));
    expect([paused.result.model, outcome.result.model, answered()]).toEqual(['spare', 'scripted', ['scripted']]);
  });

  it('a crash at any write falls back again, and repeats no call', async () => {
    const store = memoryStore();
    await (await deployed({ fallbacks, store })).run();
    for (const left of await crashesOf(store)) {
      const hadStarted = (await left.load('r')).join().includes('started');
      const { resume, ran } = await deployed({ fallbacks, store: left });
      expect(await resume('r')).toMatchObject({ status: 'done', result: { model: 'spare' } });
      expect(ran).toHaveLength(hadStarted ? 0 : 1);
    }
  });

  it('a member falls back too', async () => {
    const { run, answered, ran } = await deployed({ fallbacks }, { asMember: true });
    expect([(await run()).status, ran, answered()]).toEqual(['done', ['ship'], Array(4).fill('spare')]);
  });

  it("a thread's next run begins with the own model", async () => {
    const { options, requests } = scriptedModel([DOWN, DONE, DONE]);
    const thread = agent('a').thread('t', { ...options, retries: 0, fallbacks, store: memoryStore() });
    const models = [(await thread.send('One.')).result.model, (await thread.send('Two.')).result.model];
    expect([models, requests.length]).toEqual([['spare', 'scripted'], 3]);
  });
});
