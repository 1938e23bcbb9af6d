import { agent, createToolkit } from 'loopchart';
import { explore, loopPaths, pathCoverage, replay } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { tool } from '../support/loop.js';

const own = vi.fn();
const price = { input: 2, output: 8 };
const given = {
  agent: agent('worker', { budget: { maxTurns: 6, maxRepeats: 2, maxCost: 1, maxToolCalls: 4 } }),
  toolkit: await createToolkit({ builtins: false, extraTools: [tool('work', own)] }),
  options: {
    model: 'first',
    transport: 'fetch',
    compaction: { summarize: own },
    fallbacks: [{ model: 'second', baseUrl: 'http://model.invalid/v1', fetch: own }],
    prices: { first: price, second: price },
  },
};

it('covers compaction, fallbacks, repeats and cost, and reaches no server that they name', {
  timeout: 300_000,
}, async () => {
  const paths = await loopPaths(given);
  for (const path of paths) await path.run();
  const coverage = pathCoverage(paths);
  coverage.assertComplete();
  expect(coverage.transitions.unreachable.filter(({ reason }) => reason.includes('no way'))).toEqual([]);
  expect(paths.map(({ cause }) => cause)).toEqual(
    expect.arrayContaining(['stuck', 'maxCost', 'maxTurns', 'maxToolCalls']),
  );
  expect(own).not.toHaveBeenCalled();
});

it('explores them too', { timeout: 300_000 }, async () => {
  const seen = new Set();
  const invariants = [({ steps }) => steps.forEach(({ type }) => seen.add(type))];
  const { endings } = await explore({ ...given, invariants, seed: 1, runs: 80 });
  expect([...seen, ...Object.keys(endings)]).toEqual(
    expect.arrayContaining(['compaction', 'summary', 'maxCost', 'done']),
  );
  expect(own).not.toHaveBeenCalled();
});

it('catches it when maxCost is ignored', async () => {
  const scenario = { turns: [{ calls: [{ name: 'work' }], tokens: 600_000 }] };
  const provide = { guards: { isOutOfMoney: () => false } };
  await expect(replay({ ...given, provide }, scenario)).rejects.toThrow('once maxCost (1) was spent');
});
