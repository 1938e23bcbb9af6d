import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { approving, deploy } from '../support/deployment.js';
import { callEach, tool } from '../support/loop.js';

const call = (args) => ({ id: 'c1', type: 'function', function: { name: 'pay', arguments: args } });
const asTheSdkWritesIt = () => [
  { role: 'user', content: 'Pay.' },
  { role: 'assistant', content: null, refusal: null, annotations: [], tool_calls: [{ index: 0, ...call({ a: 1 }) }] },
  { role: 'tool', tool_call_id: 'c1', content: [{ type: 'text', text: 'paid' }] },
  { role: 'assistant', content: [{ type: 'text', text: 'Paid.' }], tool_calls: null, function_call: null },
];
const READ = [
  { role: 'user', content: 'Pay.' },
  { role: 'assistant', content: null, tool_calls: [call('{"a":1}')] },
  { role: 'tool', tool_call_id: 'c1', content: 'paid' },
  { role: 'assistant', content: 'Paid.' },
];
const tools = [tool('pay', () => 'paid', { needsApproval: true })];

describe('a history that another program wrote', () => {
  it('is read once, and goes through a pause and the store in one shape', async () => {
    const script = [undefined, undefined, callEach('pay'), reply.text('end')];
    const { run, resume, sent } = await deploy(script, { tools, options: { store: memoryStore() } });
    const history = asTheSdkWritesIt();
    const outcome = await resume('r', approving(await run({ history })));
    expect([sent().slice(1, 5), outcome.result.messages.slice(1, 5)]).toEqual([READ, READ]);
    expect([outcome.result.toolCallCount, history]).toEqual([1, asTheSdkWritesIt()]);
  });

  it('is read in the same way when beforeLLM returns it', async () => {
    const hooks = { beforeLLM: ({ messages }) => ({ messages: messages.toSpliced(1, 0, ...asTheSdkWritesIt()) }) };
    const { run, sent } = await deploy([undefined, undefined, reply.text('end')], { options: { hooks } });
    await run();
    expect(sent().slice(1, 5)).toEqual(READ);
  });

  it("is the caller's fault or the hook's when it is misshapen, and never the connection's", async () => {
    const messages = [{ role: 'user', content: [{ type: 'text' }] }];
    const { run, model } = await deploy([]);
    await expect(run({ history: messages })).rejects.toThrow(/history\[0\]\.content\[0\]/);
    expect(await run({ hooks: { beforeLLM: () => ({ messages }) } })).toMatchObject({ cause: 'hook' });
    expect(model.requests).toEqual([]);
  });
});
