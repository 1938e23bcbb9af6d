import { agent, asyncGuardrail, createLoopMachine, createToolkit, memoryStore, rule, toDefinition } from 'loopchart';
import { expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { z } from 'zod';
import { graphOf } from '../../src/diagram/graph.js';
import { arrowBetween, keyOf, lifecycleOf, movesOf } from '../../src/diagram/lifecycle.js';
import { tool } from '../support/loop.js';

const toolkit = await createToolkit({ extraTools: [tool('pay', () => 'paid')] });
const loopOf = (spec, options = {}) =>
  createLoopMachine(agent('worker', spec), { model: 'none', apiKey: 'none', ...options }, toolkit);
const noShell = () => 'allow';
const askPolicy = async () => 'allow';
const completion = { verify: () => ({ ok: true }), maxAttempts: 3 };
const everything = {
  guardrails: [noShell, asyncGuardrail(askPolicy)],
  inputGuardrails: [() => 'allow'],
  rules: [rule.atMost('pay', 1)],
  output: z.object({}),
  completion,
};
const fullest = loopOf(everything, { store: memoryStore(), compaction: { windowTokens: 100_000 } });

// A transition that is added to the chart gets an arrow, or is listed here with its reason.
it('has an arrow for each move of the chart, apart from those that it leaves to the detail', () => {
  const undrawn = movesOf(graphOf(loopOf({ ...everything, rules: [] }, { compaction: { windowTokens: 100_000 } })))
    .filter(([from, to]) => from !== to && !arrowBetween(from, to))
    // A checkpoint can lead anywhere, and anything can lead to `stopping`, as its box says.
    .filter(([from, to]) => from !== 'idle' && to !== 'running.stopping')
    .map((move) => move.map(keyOf).join(' to '));
  expect([...new Set(undrawn)].sort()).toEqual([
    // A call that was put off is checked later.
    'callingTools to vetting',
    // A sign-off is shown inside `verifying`.
    'pending to verifying',
    // A message comes after the final reply.
    'verifying to ready',
  ]);
});

it('draws no arrow for which the chart has no transition', () => {
  const definition = toDefinition(loopOf({ completion }));
  const ids = () => lifecycleOf(graphOf(createMachine(structuredClone(definition)))).arrows.map(({ id }) => id);
  const before = ids();
  delete definition.states.retry.after;
  expect(before.filter((id) => !ids().includes(id))).toEqual(['attempt']);
});

it('needs no entry for a new state on the way between two boxes', () => {
  const definition = toDefinition(loopOf({ completion }));
  definition.states.retry.after = { 0: 'coolingDown' };
  definition.states.coolingDown = { after: { 1000: 'running' } };
  expect(lifecycleOf(graphOf(createMachine(definition))).arrows).toEqual(
    lifecycleOf(graphOf(loopOf({ completion }))).arrows,
  );
});

it.each([
  ['a verifier alone', loopOf({ completion })],
  ['every feature', fullest],
])('has the whole main path with %s', (_, loop) => {
  expect(
    lifecycleOf(graphOf(loop))
      .arrows.map(({ id }) => id)
      .join(' '),
  ).toBe('start turn calls checked results reply passed failed attempt spent request answered again limit fault');
});

it("lists an agent's guardrails and rules in the order in which they judge, and the states of its features", () => {
  const { checks, detours } = lifecycleOf(graphOf(fullest));
  expect(checks.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'guardrail noShell',
    'guardrail askPolicy',
    'rule at most 1 pay',
  ]);
  expect(detours.map(({ name }) => keyOf(name))).toEqual(['screening', 'compacting', 'parsingOutput', 'judging']);
});

it('leaves out what an agent does not use, until a run does', () => {
  const plain = lifecycleOf(graphOf(loopOf({})), { isChecked: false });
  expect(plain).toMatchObject({ checks: [], detours: [] });
  expect(JSON.stringify(plain.states)).not.toContain('retry');
  expect(plain.arrows.filter(({ from }) => from === 'verifying')).toMatchObject([{ label: 'not checked' }]);

  const used = lifecycleOf(graphOf(loopOf({})), { visited: new Set(['running.backingOff']) });
  expect(used.detours).toEqual([{ name: 'running.backingOff', host: 'running.callingModel' }]);
});
