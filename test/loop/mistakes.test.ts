import { agent, allTodosDone, defineTool, guardedHooks, matchesSchema, runGated } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, fromPromise, toPromise } from 'xstate';
import { z } from 'zod';
import { callAdd, callEach, play, setUp, throwing, tool } from '../support/loop.js';

const KEY = 'sk-live-4f9a1c7e2b8d';

describe('a schema that would let everything through', () => {
  it.each([
    [{ city: z.string() }, /no JSON Schema keyword/],
    [{ city: { type: 'string' } }, /no JSON Schema keyword/],
    [{ type: z.string() }, /mixes a Standard Schema/],
    [{ type: 'object', properties: { city: z.string() } }, /properties\.city mixes a Standard Schema/],
    [{ type: 'object', unevaluatedProperties: z.string() }, /unevaluatedProperties mixes a Standard Schema/],
    [{ properties: { days: { unevaluatedItems: z.string() } } }, /unevaluatedItems mixes a Standard Schema/],
    [{ dependentSchemas: { city: z.object({ zip: z.string() }) } }, /dependentSchemas\.city mixes a Standard Schema/],
    [{ type: 'object', properties: { city: { type: 'strng' } } }, /city\.type is "strng"/],
    [{ type: 'object', properties: { city: { $ref: '#/$defs/city' } } }, /does not define/],
  ])('is refused: %#', (schema, message) => {
    expect(() => matchesSchema(schema)).toThrow(message);
    expect(() => defineTool({ name: 't', description: '', inputSchema: schema, run() {} })).toThrow(message);
  });

  it('is told from one with references, or with properties named as keywords', async () => {
    const properties = { type: { $ref: '#/$defs/kind' }, $ref: { type: 'string' }, next: { $ref: '#' } };
    const verify = matchesSchema({ type: 'object', properties, $defs: { kind: { enum: ['a'] } } });
    expect((await verify({ text: '{"type":"a"}' })).ok).toBe(true);
    expect((await verify({ text: '{"next":{"type":"b"}}' })).ok).toBe(false);
  });
});

describe('scrubbing', () => {
  const echo = tool('echo', ({ text }) => text);

  it('leaves work alone when the key is a placeholder word', async () => {
    const script = [reply.call('echo', { text: 'ls ~/.lm-studio' }), reply.text('See lm-studio.')];
    const { outcome } = await play(script, { tools: [echo], options: { apiKey: 'lm-studio' } });
    expect([outcome.result.toolCalls[0].output, outcome.text]).toEqual(['ls ~/.lm-studio', 'See lm-studio.']);
  });

  it('refuses a call that would write the marker over a key', async () => {
    const written = [];
    const tools = [tool('read', () => `K=${KEY}`), tool('write', ({ text }) => written.push(text))];
    const script = ({ body }, index) =>
      [callEach('read'), reply.call('write', { text: body.messages.at(-1).content }), reply.text('a')][index];
    const { outcome } = await play(script, { tools, options: { apiKey: KEY } });
    expect(written).toEqual([]);
    expect(outcome.result.toolCalls[1].output).toMatch(/hides a credential/);
  });

  it('covers keys of objects, and what a schema adds', async () => {
    const inputSchema = z.object({}).transform(() => ({ token: KEY }));
    const tools = [
      tool('t', ({ token }) => ({ output: String(token === KEY), metadata: { [KEY]: 1 } }), { inputSchema }),
    ];
    const { outcome } = await play([callEach('t'), reply.text('a')], { tools, options: { apiKey: KEY } });
    expect(outcome.result.toolCalls[0].output).toBe('true');
    expect(JSON.stringify(outcome)).not.toContain(KEY);
  });
});

describe('hooks', () => {
  it.each(['hidden', { output: 'hidden' }])('keep a failure a failure when they reword it as %j', async (result) => {
    const config = {
      tools: [tool('t', throwing(new Error('no')))],
      options: { hooks: { afterTool: () => ({ result }) } },
    };
    const { outcome } = await play([callEach('t'), reply.text('a')], config);
    expect(outcome.result.toolCalls).toMatchObject([{ output: 'hidden', isError: true }]);
  });

  it.each(['no', false, new Error('no'), { output: 'no', isError: true }])('fail closed on %j', async (returned) => {
    const before = await play([callAdd()], { options: { hooks: { beforeTool: () => returned } } });
    expect([before.outcome.cause, before.added]).toEqual(['hook', []]);
    const after = await play([callAdd(20, 22)], { options: { hooks: { afterTool: () => returned } } });
    expect(after.outcome.cause).toBe('hook');
    expect(after.outcome.result.toolCalls[0].output).toMatch(/withheld/);
  });

  it('keep the reply that afterLLM failed on', async () => {
    const { outcome } = await play([reply.text('paid for')], { options: { hooks: { afterLLM: throwing('x') } } });
    expect(outcome).toMatchObject({ cause: 'hook', text: 'paid for', turns: 1, result: { usage: { totalTokens: 2 } } });
  });

  it('leave room in the budget when they answer for a call', async () => {
    const hooks = { beforeTool: ({ args }) => (args.a === 1 ? { result: 'cached' } : undefined) };
    const calls = reply.calls([1, 2].map((a) => ({ name: 'add', args: { a, b: 0 } })));
    const { outcome, added } = await play([calls, reply.text('a')], { spec: { hooks, budget: { maxToolCalls: 1 } } });
    expect([outcome.status, added]).toEqual(['done', [{ a: 2, b: 0 }]]);
  });

  it('survive guardedHooks as methods of a class, which takes only a list', () => {
    class Redactor {
      #mask = '***';
      afterTool() {
        return { result: this.#mask };
      }
    }
    expect(guardedHooks([() => 'no'], new Redactor()).afterTool()).toEqual({ result: '***' });
    expect(() => guardedHooks(() => 'no', {})).toThrow(/guardrails must be a list/);
  });
});

it('sends no half of a surrogate pair, whoever wrote it', async () => {
  const half = '😀😀'.slice(0, 3);
  const spec = {
    soul: half,
    guardrails: [() => half],
    completion: { verify: () => ({ ok: false, reason: half }), maxAttempts: 2 },
  };
  const { loop, sent } = await setUp([callAdd(), reply.text(half), reply.text('b')], { spec });
  await loop.run(half);
  expect(sent(-1).messages.map(({ content }) => content?.includes('😀\ufffd'))).toEqual([
    true,
    true,
    undefined,
    true,
    true,
    true,
  ]);
});

it('reads an Error as its message, from a tool or a verifier', async () => {
  const spec = { completion: { verify: () => ({ ok: false, reason: new Error('red') }), maxAttempts: 1 } };
  const { outcome } = await play([callEach('t'), reply.text('a')], {
    spec,
    tools: [tool('t', () => new Error('gone'))],
  });
  expect(outcome.stoppedBy).toMatch(/: red$/);
  expect(outcome.result.toolCalls).toMatchObject([{ output: 'gone', isError: true }]);
});

it('ignores an inspector that rejects', async () => {
  const { outcome } = await play([reply.text('a')], { options: { inspect: () => Promise.reject(new Error('x')) } });
  expect(outcome.status).toBe('done');
});

it.each([
  [{ role: 'user', content: ['hi'] }, /content\[0\] must be an object/],
  [{ role: 'assistant', content: 'a', tool_calls: 'none' }, /tool_calls must be a list/],
])('refuses a history with %j', async (message, error) => {
  const { loop } = await setUp([]);
  await expect(loop.run('go', { history: [message] })).rejects.toThrow(error);
});

describe('the machine', () => {
  it('refuses a prompt that is given but undefined', async () => {
    const { machine } = await setUp([]);
    const actor = createActor(machine(), { input: { prompt: undefined } });
    const ending = toPromise(actor);
    actor.start();
    await expect(ending).rejects.toThrow(/prompt must be/);
  });

  it('ends with an outcome when a provided model gives no message', async () => {
    const { machine } = await setUp([]);
    const provided = machine().provide({ actors: { callModel: fromPromise(async () => ({ content: 'x' })) } });
    const outcome = await toPromise(createActor(provided, { input: { prompt: 'go' } }).start());
    expect(outcome).toMatchObject({ cause: 'model', stoppedBy: expect.stringMatching(/empty/) });
  });
});

it('tells the caller of runGated to return the result, not the outcome', async () => {
  const { model } = await setUp([reply.text('a')]);
  const ask = (prompt) => agent('a').loop(model.options).run(prompt);
  const { stoppedBy } = await runGated(ask, 'go', { verify: allTodosDone, maxAttempts: 1 });
  expect(stoppedBy).toMatch(/return its `result`/);
});

describe('a provider of your own', () => {
  const message = { role: 'assistant', content: 'a' };
  const run = (complete) =>
    agent('a')
      .loop({ model: 'm', provider: { name: 'own', complete } })
      .run('go');

  it.each([
    [{ message, finish_reason: 'length' }, /use finishReason/],
    [{ message: { ...message, toolCalls: [] } }, /use tool_calls/],
    [{ message, usage: { prompt_tokens: 5 } }, /use promptTokens/],
  ])('is told of a misspelt field: %j', async (given, fix) => {
    expect((await run(() => given)).stoppedBy).toMatch(fix);
  });

  it('cannot rewrite the transcript', async () => {
    const { result } = await run(({ messages }) => ((messages[0].content = 'changed'), { message }));
    expect(result.messages[0].content).toBe('go');
  });
});
