import * as loopchart from 'loopchart';
import { agent, agents, CAUSES, createToolkit, harness, Loop, loopUnsupported, STATUSES } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { callAdd, deferred, play, setUp, tool } from '../support/loop.js';

describe('a run', () => {
  it('calls a tool, answers, and reports what it did', async () => {
    const { outcome, sent } = await play([
      reply.call('add', { a: 1, b: 2 }, { id: 'c1', usage: { promptTokens: 10, completionTokens: 2 } }),
      reply.text('It is 3.', { usage: { promptTokens: 20, completionTokens: 3 } }),
    ]);
    const messages = [
      { role: 'user', content: 'go' },
      {
        role: 'assistant',
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'add', arguments: '{"a":1,"b":2}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: '3' },
    ];
    expect(sent(1).messages).toMatchObject(messages);
    expect(outcome).toMatchObject({ status: 'done', text: 'It is 3.', attempts: 1, turns: 2 });
    expect(outcome.result).toMatchObject({
      text: 'It is 3.',
      messages: [...messages, { role: 'assistant', content: 'It is 3.' }],
      toolCalls: [{ name: 'add', args: { a: 1, b: 2 }, output: '3', isError: false }],
      toolCallCount: 1,
      turns: 2,
      usage: { promptTokens: 30, completionTokens: 5, totalTokens: 35 },
      model: 'scripted',
      status: 'done',
    });
    for (const field of ['stoppedBy', 'cause', 'error']) expect(outcome).not.toHaveProperty(field);
    expect(outcome.result).not.toHaveProperty('limit');
  });

  it('is a new conversation each time', async () => {
    const { loop, sent } = await setUp([reply.text('a'), reply.text('b')]);
    await loop.run('first');
    await loop.run('second');
    expect(sent(1).messages).toEqual([{ role: 'user', content: 'second' }]);
  });

  it('continues a history, with one system prompt, and leaves the given list alone', async () => {
    const { loop, sent } = await setUp([callAdd(), reply.text('a'), reply.text('b')], { spec: { soul: 'Be brief.' } });
    const history = (await loop.run('first')).result.messages;
    const before = structuredClone(history);
    const { result } = await loop.run('second', { history });
    expect(sent(2).messages.map((m) => m.role)).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
    expect(history).toEqual(before);
    expect(result).toMatchObject({ text: 'b', turns: 1, toolCallCount: 0 });
  });

  it('keeps the runs of two loops of one agent apart', async () => {
    const model = scriptedModel(({ body }) => reply.text(`re: ${body.messages[0].content}`));
    const [echo, toolkit] = [agent('echo', {}), await createToolkit()];
    const outcomes = await Promise.all(['a', 'b'].map((text) => new Loop(echo, model.options, toolkit).run(text)));
    expect(outcomes.map(({ text }) => text)).toEqual(['re: a', 're: b']);
  });
});

describe('a loop', () => {
  it('is idle, then running, then idle after a done run', async () => {
    const { loop } = await setUp([reply.text('a')]);
    expect(loop.status).toBe('idle');
    const running = loop.run('go');
    expect(loop.status).toBe('running');
    await running;
    expect(loop.status).toBe('idle');
  });

  it.each([
    ['incomplete', reply.cutOff('a')],
    ['error', reply.httpError(400, 'no')],
  ])('keeps the status %s, and can run again', async (status, ending) => {
    const { loop } = await play([ending, reply.text('a')]);
    expect(loop.status).toBe(status);
    expect((await loop.run('again')).status).toBe('done');
    expect(loop.status).toBe('idle');
  });

  it('has a read-only status', async () => {
    const { loop } = await setUp([]);
    expect(Reflect.set(loop, 'status', 'running')).toBe(false);
  });

  it('sums turns over its runs', async () => {
    const { loop } = await play([callAdd(), reply.text('a'), reply.text('b')]);
    expect(await loop.run('again')).toMatchObject({ turns: 3, result: { turns: 1 } });
    expect(loop.turns).toBe(3);
  });

  it('rejects a second run while one is under way, and the first goes on', async () => {
    const answer = deferred();
    const { loop } = await setUp(() => answer.promise);
    const first = loop.run('one');
    await expect(loop.run('two')).rejects.toThrow(/already/);
    expect(loop.status).toBe('running');
    answer.resolve(reply.text('a'));
    expect((await first).status).toBe('done');
  });
});

describe('options', () => {
  it.each([
    [undefined, 'soul'],
    ['caller', 'caller'],
  ])('with systemPrompt %s, the system message is %s', async (systemPrompt, content) => {
    const { sent } = await play([reply.text('a')], { spec: { soul: 'soul' }, options: { systemPrompt } });
    expect(sent(0).messages).toEqual([
      { role: 'system', content },
      { role: 'user', content: 'go' },
    ]);
  });

  it.each([
    ['caller', 'spec', 'caller'],
    [undefined, 'spec', 'spec'],
    ['caller', 'inherit', 'caller'],
    ['inherit', 'spec', 'spec'],
  ])('with model %s over %s, asks for %s', async (option, spec, model) => {
    const { sent, outcome } = await play([reply.text('a')], { spec: { model: spec }, options: { model: option } });
    expect([sent(0).model, outcome.result.model]).toEqual([model, model]);
  });

  it("uses a run's model for that run alone", async () => {
    const { loop, model } = await setUp([callAdd(), reply.text('a'), reply.text('b')]);
    expect((await loop.run('one', { model: 'big' })).result.model).toBe('big');
    await loop.run('two');
    expect(model.requests.map(({ body }) => body.model)).toEqual(['big', 'big', 'scripted']);
  });

  it("needs no other model than the run's", async () => {
    const { loop } = await setUp([reply.text('a')], { options: { model: undefined } });
    expect((await loop.run('go', { model: 'big' })).status).toBe('done');
  });

  it('sends headers and requestParams', async () => {
    const options = { style: 'openai', headers: { 'X-Team': 'docs' }, requestParams: { temperature: 0, seed: 7 } };
    const { model } = await play([reply.text('a')], { options });
    expect(model.requests[0]).toMatchObject({
      url: `${model.options.baseUrl}/chat/completions`,
      headers: { 'x-team': 'docs', authorization: `Bearer ${model.options.apiKey}` },
      body: { temperature: 0, seed: 7 },
    });
  });

  it('gives onMetric one event for each model call, tool call and run', async () => {
    const metrics = [];
    await play([callAdd(), reply.text('a')], { options: { onMetric: (metric) => metrics.push(metric) } });
    expect(metrics).toMatchObject(['llm', 'tool', 'llm', 'run'].map((event) => ({ event, ms: expect.any(Number) })));
  });

  it('gives onMetric a failed model call and its run', async () => {
    const events = [];
    await play([reply.httpError(400, 'no')], { options: { onMetric: ({ event }) => events.push(event) } });
    expect(events).toEqual(['llm', 'run']);
  });
});

describe('the facade', () => {
  it.each(['agent', 'Agent', 'Loop', 'harness', 'allTodosDone', 'loopUnsupported', 'guardedHooks', 'runGated'])(
    'exports %s at the top level and under agents',
    (name) => {
      expect({ ...agents }[name]).toBeTypeOf('function');
      expect({ ...agents }[name]).toBe({ ...loopchart }[name]);
    },
  );

  it('lists the statuses and causes', () => {
    expect(new Set(STATUSES)).toEqual(new Set(['done', 'incomplete', 'pending', 'error']));
    const limits = ['completion', 'maxTurns', 'maxTokens', 'maxToolCalls', 'maxWallMs', 'timeout'];
    const others = [
      'outputLength',
      'contentFilter',
      'cancelled',
      'awaitingAnswer',
      'model',
      'verifier',
      'hook',
      'store',
      'inputDenied',
      'maxCost',
      'stuck',
    ];
    expect(new Set(CAUSES)).toEqual(new Set([...limits, ...others]));
  });

  it('gives back the same object from harness', () => {
    const spec = { does: 'things' };
    expect(harness(spec)).toBe(spec);
  });

  it('names the spec fields that a Loop does not honour', () => {
    const all = { uses: { tools: [tool('x', () => '')] }, team: [agent('b', {})], waitFor() {}, onMetric() {} };
    expect(loopUnsupported(all)).toEqual(['tools', 'team', 'waitFor', 'onMetric']);
    expect(loopUnsupported({ soul: 'a', uses: { tools: [] }, team: [] })).toEqual([]);
  });

  it('runs a spec that sets those fields, without them', async () => {
    const onMetric = vi.fn();
    const spec = { uses: { tools: [tool('x', () => '')] }, team: [agent('b', {})], waitFor() {}, onMetric };
    const { outcome, sent } = await play([reply.text('a')], { spec });
    expect(outcome.status).toBe('done');
    expect(sent(0).tools.map((t) => t.function.name)).toEqual(['add']);
    expect(onMetric).not.toHaveBeenCalled();
  });
});
