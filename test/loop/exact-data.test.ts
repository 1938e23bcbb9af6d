import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { createActor, toPromise } from 'xstate';
import { crashesOf, deploy } from '../support/deployment.js';
import { callAdd, callEach, play, setUp, tool, toolOutputs } from '../support/loop.js';

describe('a number in arguments', () => {
  async function lookUp(text, fields = {}) {
    const find = vi.fn(() => 'found');
    const script = [reply.call('find', text), reply.text('end')];
    return { find, ...(await deploy(script, { tools: [tool('find', find, fields)] })) };
  }

  it.each(['9007199254740993', '-9007199254740993', '9007199254740993.0', '1e999', '[{"a":12345678901234567890}]'])(
    'is refused, before any approval, if parsing would change it: %s',
    async (number) => {
      const { run, find, sent } = await lookUp(`{"id":${number}}`, { needsApproval: true });
      expect([(await run()).status, find.mock.calls]).toEqual(['done', []]);
      expect(toolOutputs(sent())).toEqual([expect.stringContaining('cannot be passed on exactly')]);
    },
  );

  it.each(['9007199254740991', '0.12345678901234567890', '6.02e23', '"9007199254740993"', '"\\"9007199254740993"'])(
    'passes if it is safe, a measurement or a text: %s',
    async (number) => {
      const { run, find } = await lookUp(`{"id":${number}}`);
      await run();
      expect(find.mock.calls.map(([args]) => args)).toEqual([{ id: JSON.parse(number) }]);
    },
  );

  it('is not rounded by the repair of a quoted integer', async () => {
    const inputSchema = { type: 'object', properties: { id: { type: 'integer' } } };
    const { run, find } = await lookUp('{"id":"9007199254740993"}', { inputSchema });
    await run();
    expect(find).not.toHaveBeenCalled();
  });

  it.each(['9007199254740993', '123456789012345678901234', '1e999'])(
    'is refused when the server sends the arguments as an object: %s',
    async (number) => {
      const call = `{"id":"c","type":"function","function":{"name":"find","arguments":{"id":${number}}}}`;
      const body = `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[${call}]}}]}`;
      const { run, find } = await lookUp('{}');
      const fetch = async () => new Response(body, { headers: { 'content-type': 'application/json' } });
      const { result } = await run({ fetch, maxTurns: 1 });
      expect(find).not.toHaveBeenCalled();
      expect(toolOutputs(result.messages)).toEqual([expect.stringContaining('cannot be passed on exactly')]);
    },
  );

  it('is still refused after a crash at any write', async () => {
    const store = memoryStore();
    const { run, resume, find } = await lookUp('{"id":9007199254740993}');
    await run({ store });
    for (const left of await crashesOf(store)) expect((await resume('r', { store: left })).status).toBe('done');
    expect(find).not.toHaveBeenCalled();
  });
});

describe("a tool's result", () => {
  it.each([
    ['a Map', new Map([['a', 1]]), '{"a":1}'],
    ['a Map with other keys', new Map([[1, 'a']]), '[[1,"a"]]'],
    ['a Set inside an object', { tags: new Set(['a']) }, '{"tags":["a"]}'],
    ['a bigint', { id: 2n ** 64n }, '{"id":"18446744073709551616"}'],
    ['numbers that JSON lacks', [NaN, -Infinity], '["NaN","-Infinity"]'],
    ['an Error inside an object', { why: new RangeError('far') }, '{"why":{"name":"RangeError","message":"far"}}'],
    ['a RegExp', [/a+/g], '["/a+/g"]'],
    ['a value that cannot be read', { cache: new WeakMap() }, '{"cache":"[WeakMap]"}'],
  ])('keeps %s', async (_, value, text) => {
    const { sent } = await play([callEach('get'), reply.text('end')], { tools: [tool('get', () => value)] });
    expect(toolOutputs(sent(1).messages)).toEqual([text]);
  });

  it('keeps a Map in its metadata through the store', async () => {
    const store = memoryStore();
    const get = tool('get', () => ({ output: 'ok', metadata: { sizes: new Map([['a', 1]]) } }));
    const { run, resume } = await deploy([callEach('get'), reply.text('end')], { tools: [get], options: { store } });
    await run();
    expect((await resume('r')).result.toolCalls[0].metadata).toEqual({ sizes: { a: 1 } });
  });
});

describe('a watcher that overwrites all that it is given', () => {
  function overwrite(value) {
    for (const [key, field] of Object.entries(value)) {
      if (typeof field === 'object' && field !== null) overwrite(field);
      else if (key !== 'type') Reflect.set(value, key, typeof field === 'number' ? 1e9 : 'overwritten');
    }
  }
  const script = () => [callAdd(), callEach('pay'), reply.text('end')];
  const config = (options) => ({
    spec: { budget: { maxTokens: 1e6 } },
    tools: [tool('pay', () => ({ output: 'paid', metadata: { cents: 5 } }), { needsApproval: true })],
    options: { waitFor: () => ({ ok: true }), ...options },
  });

  it('changes nothing as onMetric', async () => {
    const plain = await play(script(), config({}));
    const watched = await play(script(), config({ onMetric: overwrite }));
    expect([watched.outcome.result, watched.added]).toEqual([plain.outcome.result, plain.added]);
  });

  it("changes nothing as a listener to the machine's events", async () => {
    const plain = await play(script(), config({}));
    const { machine, added, sent } = await setUp(script(), config({}));
    const actor = createActor(machine(), { input: { prompt: 'go' } });
    actor.on('*', overwrite);
    const outcome = await toPromise(actor.start());
    expect([outcome.result, added, sent(-1)]).toEqual([plain.outcome.result, plain.added, plain.sent(-1)]);
  });

  it("changes nothing as a member's onMetric", async () => {
    const usageWith = async (onMetric) => {
      const { run } = await deploy([reply.text('end')], { asMember: true, spec: { onMetric } });
      return (await run()).result.usage;
    };
    expect(await usageWith(overwrite)).toEqual(await usageWith(() => {}));
  });
});
