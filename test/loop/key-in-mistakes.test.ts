import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { deploy } from '../support/deployment.js';
import { callEach, tool } from '../support/loop.js';

// Longer than what an error quotes of a value, so that a cut before the redaction would leave its start.
const apiKey = `sk-test-${'Zq7x'.repeat(40)}`;
const text = `log: ${apiKey}`;
const hooks = (given) => ({ options: { hooks: given } });

it.each([
  ['a verifier', 'verifier', { spec: { completion: { verify: () => text, maxAttempts: 1 } } }],
  ["a verdict's ok", 'verifier', { spec: { completion: { verify: () => ({ ok: text }), maxAttempts: 1 } } }],
  ['beforeTool', 'hook', hooks({ beforeTool: () => text })],
  ["beforeTool's args", 'hook', hooks({ beforeTool: () => ({ args: text }) })],
  ['afterTool', 'hook', hooks({ afterTool: () => text })],
  ["beforeLLM's messages", 'hook', hooks({ beforeLLM: () => ({ messages: text }) })],
  ["a role in beforeLLM's messages", 'hook', hooks({ beforeLLM: () => ({ messages: [{ role: text }] }) })],
  ["beforeLLM's tools", 'hook', hooks({ beforeLLM: () => ({ tools: text }) })],
  ['waitFor', 'hook', { options: { waitFor: () => text } }],
  ["an answer's ok", 'hook', { options: { waitFor: () => ({ ok: text }) } }],
  ['a guardrail', undefined, { spec: { guardrails: [() => ({ deny: text })] } }],
])('keeps every part of the key out of the error when %s returns it by mistake', async (_, cause, config) => {
  const store = memoryStore();
  const { run } = await deploy([callEach('pay'), reply.text('end')], {
    tools: [tool('pay', () => 'paid', { needsApproval: true })],
    spec: config.spec,
    options: { apiKey, store, waitFor: () => ({ ok: true }), ...config.options },
  });
  const outcome = await run();
  expect(outcome.cause).toBe(cause);
  expect(JSON.stringify([outcome, await store.load('r')])).not.toContain('Zq7x');
});
