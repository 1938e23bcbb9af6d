import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callAdd, callEach, never, play, tool, toolOutputs } from '../support/loop.js';

const options = { retryBaseMs: 0 };

describe('an empty reply after a tool result', () => {
  it('is met with a word to go on, and not with the same model call', async () => {
    const { outcome, sent, added } = await play([callAdd(), reply.text(''), reply.text('3')], { options });
    expect([outcome.status, added.length]).toEqual(['done', 1]);
    expect(sent(2).messages).toEqual([...sent(1).messages, { role: 'user', content: expect.stringMatching(/Go on/) }]);
  });

  it('ends the run once the retries are spent', async () => {
    const { outcome } = await play([callAdd(), reply.text(''), reply.text(''), reply.text('')], { options });
    expect(outcome).toMatchObject({ status: 'error', cause: 'model', error: { code: 'empty_reply' } });
  });

  it('is met in the same way after a pause', async () => {
    const tools = [tool('pay', () => 'paid', { needsApproval: true })];
    const { run, resume, sent } = await deploy([callEach('pay'), reply.text('')], { tools, options });
    const paused = await run();
    await resume(paused.checkpoint, approving(paused));
    expect(sent().at(-1).content).toMatch(/Go on/);
  });
});

describe("a tool's name in another case", () => {
  it('is mended before a guardrail sees it', async () => {
    const spec = { guardrails: [({ name }) => (name === 'add' ? 'No sums.' : undefined)] };
    const { added, sent } = await play([reply.call('ADD', { a: 1, b: 2 }), reply.text('end')], { spec });
    expect([added, toolOutputs(sent(1).messages)]).toEqual([[], [expect.stringContaining('No sums.')]]);
  });

  it('is shown, stored and run as it was declared', async () => {
    const pay = vi.fn(() => 'paid');
    const tools = [tool('pay', pay, { needsApproval: true })];
    const { run, resume } = await deploy([callEach('Pay'), reply.text('end')], { tools, asMember: true });
    const paused = await run();
    await resume(paused.checkpoint, approving(paused));
    expect([paused.requests[0].call.name, pay.mock.calls.length]).toEqual(['pay', 1]);
  });

  it('is left alone if two tools could be meant', async () => {
    const { outcome } = await play([callEach('PAY'), reply.text('end')], {
      tools: [tool('pay', never), tool('Pay', never)],
    });
    expect(outcome.result.toolCalls).toMatchObject([{ name: 'PAY', isError: true }]);
  });
});

describe('a call that is written as text', () => {
  const JSON_CALL = '{"name": "add", "arguments": {"a": 1, "b": 2}}';

  it.each([
    JSON_CALL,
    `[${JSON_CALL}]`,
    `\`\`\`json\n${JSON_CALL}\n\`\`\``,
    `I will add them.\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
    '<tool_call>{"arguments": {"a": 1, "b": 2}, "name": "add"}</tool_call>',
    '<|python_tag|>{"name": "add", "parameters": {"a": 1, "b": 2}}',
    `[TOOL_CALLS][${JSON_CALL}]`,
    '[TOOL_CALLS]add[ARGS]{"a": 1, "b": 2}',
    '<function=add><parameter=a>1</parameter></function>',
    '<invoke name="Add"><parameter name="a">1</parameter></invoke>',
    '[add(a=1, b=2)]',
    `${JSON_CALL}\n${JSON_CALL}`,
  ])('does not run, and is asked for again: %s', async (text) => {
    const { outcome, added, sent } = await play([reply.text(text), callAdd(), reply.text('3')]);
    expect([outcome.text, added.length]).toEqual(['3', 1]);
    expect(sent(1).messages.at(-1).content).toMatch(/tool call as text/);
  });

  it.each([
    'I used add(1, 2) and got 3.',
    '{"name": "add", "result": 3}',
    '{"name": "subtract", "arguments": {}}',
    '{"name": "add", "description": "Adds.", "parameters": {}}',
    'Qwen writes `<function=add>` for a call.',
    `A call looks like this:\n\`\`\`\n<tool_call>${JSON_CALL}</tool_call>\n\`\`\``,
    '[add](https://example.com/add)',
  ])('is not seen in a final reply such as: %s', async (text) => {
    expect((await play([reply.text(text)])).outcome).toMatchObject({ status: 'done', text });
  });

  it('ends the run within the same bound, wherever a crash comes', async () => {
    const store = memoryStore();
    const { run, resume } = await deploy(Array(3).fill(reply.text(JSON_CALL)), { tools: [tool('add', never)] });
    const ending = { status: 'error', turns: 3, error: { code: 'call_as_text' } };
    expect(await run({ store })).toMatchObject(ending);
    for (const left of await crashesOf(store)) expect(await resume('r', { store: left })).toMatchObject(ending);
  });

  it("never becomes a member's result", async () => {
    const { run } = await deploy(Array(3).fill(reply.text(JSON_CALL)), { tools: [tool('add', never)], asMember: true });
    expect((await run()).result.toolCalls).toMatchObject([{ isError: true, metadata: { cause: 'model' } }]);
  });
});
