// No failure may leave a thread's lease held, or a message that blocks the rest. The model is scripted.

import { expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { throwing, tool } from '../support/loop.js';
import { said, setUp, until } from './support.js';

const IDLE = { status: 'idle', queued: [] };
// A test that had to wait for a lease would time out.
const patient = { leaseMs: 3_600_000 };

it('ends the run of a soul that throws, and takes the next message at once', async () => {
  const soul = ({ context }) => `Serve ${context.user}.`;
  const { open, model, ran } = await setUp({ spec: { soul }, options: patient });
  const failed = await open().send('look 1', { id: 'm1' });
  expect(failed).toMatchObject({ status: 'error', cause: 'hook', stoppedBy: expect.stringContaining('soul') });
  expect([await open().state(), model.requests]).toMatchObject([IDLE, []]);
  expect(await open().send('look 1', { id: 'm1' })).toEqual(failed);

  await open().send('look 2', { context: { user: 'bob' } });
  expect(ran).toEqual([{ name: 'look', cents: 2, context: { user: 'bob' } }]);
  expect(model.requests[0].body.messages[0]).toEqual({ role: 'system', content: 'Serve bob.' });
});

const boom = throwing(new Error('boom'));
const throwingRule = createMachine({ on: { look: { guard: boom, actions: [] }, 'loop.message': { guard: boom } } });
it.each([
  ['a guardrail', { spec: { guardrails: [boom] } }],
  ['an input guardrail', { spec: { inputGuardrails: [boom] } }],
  ['a rule', { spec: { rules: [throwingRule] } }],
  ['a verifier', { spec: { completion: { verify: boom, maxAttempts: 1 } } }],
  [
    'a schema',
    {
      spec: {
        output: {
          '~standard': {
            version: 1,
            vendor: 'v',
            validate: boom,
            jsonSchema: { input: () => ({}), output: () => ({}) },
          },
        },
      },
    },
  ],
  ...['beforeLLM', 'afterLLM', 'beforeTool', 'afterTool'].map((hook) => [hook, { spec: { hooks: { [hook]: boom } } }]),
  ...['onMetric', 'inspect', 'fetch'].map((name) => [name, { options: { [name]: boom, retries: 0 } }]),
  ['waitFor', { options: { waitFor: boom } }, 'pay'],
  [
    'needsApproval',
    { spec: { uses: { tools: [tool('slow', boom, { needsApproval: boom })] } }, isAlone: true },
    'slow',
  ],
])('is at rest after %s has thrown', async (_, { spec, options, isAlone }, prompt = 'look') => {
  const { open } = await setUp({ spec, options: { ...patient, ...options, ...(isAlone && { toolkit: undefined }) } });
  const { status } = await open().send(prompt);
  expect(await open().state()).toMatchObject({ status: status === 'pending' ? 'pending' : 'idle', queued: [] });
});

it('is stalled at once when a run cannot make its first write', async () => {
  const { open, store } = await setUp({ options: patient });
  const append = (entry) =>
    entry.data.includes('"changes"') ? Promise.reject(new Error('full')) : store.append(entry);
  expect((await open({ store: { append, load: store.load } }).send('One.')).cause).toBe('store');
  await until(async () => (await open().state()).status).toBe('stalled');
  expect([(await open().send('Two.')).text, await said(open())]).toEqual(['re: Two.', ['One.', 'Two.']]);
});

it('saves no message for a paused run that this process cannot go on with', async () => {
  const prices = { m: { input: 1, output: 1 } };
  const { open } = await setUp({ spec: { budget: { maxCost: 5 } }, options: { ...patient, model: 'm', prices } });
  await open().send('pay');
  await expect(open({ model: 'n', prices: { n: prices.m } }).send('Hi.')).rejects.toMatchObject({ code: 'no_price' });
  expect(await open().state()).toMatchObject({ status: 'pending', queued: [] });
});

it.each(['idle', 'pending'])('runs a leftover message without what it cannot carry, from %s', async (from) => {
  const { open, store } = await setUp({ options: patient });
  if (from === 'pending') await open().send('pay');
  const append = (entry) =>
    entry.data.includes('"changes"') ? Promise.reject(new Error('full')) : store.append(entry);
  await open({ store: { append, load: store.load } }).send([{ type: 'image', mimeType: 'image/png', data: 'AAAA' }]);
  await until(async () => (await open().state()).status).toBe('stalled');

  const complete = async () => ({ message: { role: 'assistant', content: 'Yes.' } });
  const provider = { name: 'text only', accepts: () => false, complete };
  const thread = open({ provider, baseUrl: undefined, fetch: undefined, apiKey: undefined, style: undefined });
  expect([(await thread.send('Hi.')).text, await thread.state()]).toMatchObject(['Yes.', IDLE]);
  const note = { type: 'text', text: '[The user also sent image/png, which cannot be shown here.]' };
  expect((await said(thread)).slice(-2)).toEqual([[note], 'Hi.']);
});

it('asks its input guardrails under a timeoutMs that is no whole number', async () => {
  const { open } = await setUp({ spec: { inputGuardrails: [() => 'allow'] }, options: { timeoutMs: 100_000 / 3 } });
  expect((await open().send('Hi.')).status).toBe('done');
});
