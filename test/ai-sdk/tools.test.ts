import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { fromTools } from 'loopchart/ai-sdk';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { play, toolOutputs } from '../support/loop.js';

const byHand = { type: 'object', properties: { cents: { type: 'number' } }, required: ['cents'] };
const inputSchema = z.object({ cents: z.number() });
const pay = (cents, id?) => reply.call('pay', { cents }, { id });

describe.each([
  [7, ai7],
  [6, ai6],
])('the tools of AI SDK %i', (_, { tool, dynamicTool, jsonSchema }) => {
  const playWith = (fields, script, options = {}) =>
    play([...script], { options, tools: fromTools({ pay: tool({ description: 'Pays.', inputSchema, ...fields }) }) });
  const validate = (value) =>
    typeof value.cents === 'number' ? { success: true, value } : { success: false, error: new Error('cents is wrong') };

  it.each([
    ['zod 4', inputSchema],
    ['zod 3', z3.object({ cents: z3.number() })],
    ['a JSON Schema', jsonSchema(byHand)],
    ['a JSON Schema with a validator', jsonSchema(byHand, { validate })],
  ])('are declared and validated by %s', async (_, schema) => {
    const script = [pay('many'), pay(5), reply.text('Paid')];
    const { outcome, sent } = await playWith(
      { inputSchema: schema, execute: ({ cents }) => ({ paid: cents }) },
      script,
    );
    expect(sent(0).tools.at(-1).function).toMatchObject({ name: 'pay', description: 'Pays.', parameters: byHand });
    expect(toolOutputs(outcome.result.messages)).toEqual([expect.stringMatching(/^Invalid.*cents/), '{"paid":5}']);
  });

  it('wait for an approval when their needsApproval says so', async () => {
    const [paid, asked] = [[], []];
    const needsApproval = async ({ cents }, { toolCallId }) => asked.push(toolCallId) && cents > 100;
    const script = [pay(5, 'small'), pay(500, 'large'), reply.text('Paid')];
    const { outcome, loop } = await playWith({ needsApproval, execute: ({ cents }) => paid.push(cents) }, script);
    expect([outcome.status, paid, asked]).toEqual(['pending', [5], ['small', 'large']]);
    const { status } = await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
    expect([status, paid]).toEqual(['done', [5, 500]]);
  });

  it.each([
    ['is true', true, [pay(5)]],
    ['throws', () => Promise.reject(new Error('No rates')), [pay(5), reply.text('Sorry')]],
  ])('do not run if needsApproval %s', async (_, needsApproval, script) => {
    const paid = [];
    await playWith({ needsApproval, execute: () => paid.push(1) }, script);
    expect(paid).toEqual([]);
  });

  it("get the run's context, the messages before the call, and a signal", async () => {
    let seen;
    const context = { user: 'ada' };
    await playWith({ execute: (_, options) => void (seen = { ...options }) }, [pay(5), reply.text('Paid')], {
      context,
      systemPrompt: 'Be brief.',
    });
    expect(seen).toEqual({
      toolCallId: expect.any(String),
      context,
      experimental_context: context,
      messages: [{ role: 'user', content: [{ type: 'text', text: 'go' }] }],
      abortSignal: expect.any(AbortSignal),
    });
  });

  async function* streams() {
    yield 'Paying';
    yield 'Paid';
  }
  it.each([
    ['the last value of a stream', { execute: streams }, 'Paid', false],
    ['a value that looks like a result', { execute: () => ({ output: 'x' }) }, '{"output":"x"}', false],
    ['a throw', { execute: () => Promise.reject(new Error('No funds')) }, 'pay failed: No funds', true],
    [
      'toModelOutput',
      { execute: () => 5, toModelOutput: ({ output }) => ({ type: 'json', value: [output] }) },
      '[5]',
      false,
    ],
    ['its error', { execute: () => 5, toModelOutput: () => ({ type: 'error-text', value: 'No' }) }, 'No', true],
  ])('give the model %s', async (_, fields, output, isError) => {
    const { outcome } = await playWith(fields, [pay(5), reply.text('Done')]);
    expect(outcome.result.toolCalls).toMatchObject([{ output, isError }]);
  });

  it.each([
    { type: 'image-data', mediaType: 'image/png', data: 'QUJD' },
    { type: 'file', mediaType: 'image/png', data: { type: 'data', data: 'QUJD' } },
    { type: 'file', mediaType: 'image/png', data: { type: 'data', data: new TextEncoder().encode('ABC') } },
  ])('give the model an image (%#)', async (image) => {
    const toModelOutput = () => ({ type: 'content', value: [{ type: 'text', text: 'A receipt' }, image] });
    const { outcome } = await playWith({ execute: () => 5, toModelOutput }, [pay(5), reply.text('Seen')]);
    const parts = [{ type: 'image_url', image_url: { url: 'data:image/png;base64,QUJD' } }];
    expect(outcome.result.messages[2]).toMatchObject({ content: 'A receipt', parts });
  });

  it('may be dynamic', async () => {
    const tools = fromTools({ pay: dynamicTool({ inputSchema, execute: () => 'Paid' }) });
    expect((await play([pay(5), reply.text('Done')], { tools })).outcome.result.toolCalls[0].output).toBe('Paid');
  });

  const execute = () => '';
  it.each([
    [{ inputSchema }, 'has no execute'],
    [{ inputSchema, execute, type: 'provider' }, "is a provider's own"],
    [{ inputSchema, execute, onInputAvailable() {} }, 'has onInputAvailable'],
    [{ inputSchema, execute, description: () => '' }, 'has a function as its description'],
    [{ inputSchema: jsonSchema(Promise.resolve(byHand)), execute }, 'has a promise'],
  ])('are refused by name if the loop cannot honour them (%#)', (fields, fault) => {
    expect(() => fromTools({ pay: tool(fields) })).toThrow(`The tool "pay" ${fault}`);
  });

  it('must be given by name', () => {
    const one = tool({ inputSchema, execute });
    for (const given of [one, [one]]) expect(() => fromTools(given)).toThrow('takes tools by name');
  });
});

it('does not run a tool whose contextSchema the context does not fit', async () => {
  const tools = fromTools({
    pay: ai7.tool({ inputSchema, contextSchema: z.object({ user: z.string() }), execute: () => 'Paid' }),
  });
  const { outcome } = await play([pay(5), reply.text('Sorry')], { tools, options: { context: {} } });
  expect(outcome.result.toolCalls[0].output).toContain('does not fit its contextSchema');
});
