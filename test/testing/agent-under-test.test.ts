import { agent, createToolkit, memoryStore } from 'loopchart';
import { openTelemetry } from 'loopchart/otel';
import { explore, loopPaths, pathCoverage, replay } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { tool } from '../support/loop.js';

const toolkitOf = (...extraTools) => createToolkit({ builtins: false, extraTools });

/** Each way to test an agent, played in full. */
const KITS = {
  async loopPaths(given) {
    for (const path of await loopPaths(given)) await path.run();
  },
  explore: (given) => explore({ ...given, seed: 1, runs: 25 }),
};

describe.each(Object.entries(KITS))('%s', { timeout: 60_000 }, (_, play) => {
  async function stepsOf(given, type) {
    const all = [];
    await play({ ...given, invariants: [({ steps }) => void all.push(...steps)] });
    return all.filter((step) => step.type === type);
  }
  const started = async (given) => new Set((await stepsOf(given, 'toolStart')).map(({ name }) => name));

  it('gives the agent the tools and the team that its spec names, and runs none of its parts', async () => {
    const own = vi.fn();
    const team = [agent('helper', { hooks: { beforeLLM: own } })];
    const lead = agent('lead', { uses: { tools: ['read', tool('pay', own)] }, team, waitFor: own, onMetric: own });
    const toolkit = await toolkitOf(tool('read', own), tool('wipe', own));
    expect(await started({ agent: lead, toolkit })).toEqual(new Set(['pay', 'read', 'task']));
    expect(own).not.toHaveBeenCalled();
  });

  it("warns of the options' hooks only if the agent's own spec replaces them", async () => {
    const onWarning = vi.fn();
    const options = { hooks: { beforeLLM() {} }, onWarning };
    await play({ agent: agent('a'), options });
    expect(onWarning).not.toHaveBeenCalled();
    await play({ agent: agent('b', { hooks: { afterLLM() {} } }), options });
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining('replace options.hooks'));
  });

  it("takes a loop's whole options, and reaches nothing that they name", async () => {
    const own = vi.fn();
    const server = { baseUrl: 'http://model.invalid/v1', apiKey: 'key', style: 'anthropic', fetch: own };
    const options = { ...server, store: { ...memoryStore(), append: own }, waitFor: own, onMetric: own, maxTurns: 3 };
    const starts = await stepsOf({ agent: agent('a'), toolkit: await toolkitOf(tool('read', own)), options }, 'start');
    expect(new Set(starts.map(({ budget }) => budget.maxTurns))).toEqual(new Set([3]));
    expect(own).not.toHaveBeenCalled();
  });

  it('makes no span of a scripted run', async () => {
    const startSpan = vi.fn();
    await play({ agent: agent('a'), options: { telemetry: openTelemetry({ tracer: { startSpan } }) } });
    expect(startSpan).not.toHaveBeenCalled();
  });

  it('takes an async function that makes the agent', async () => {
    const make = async () => agent('a', { uses: { tools: (await toolkitOf(tool('read', vi.fn()))).tools() } });
    expect(await started({ agent: make })).toEqual(new Set(['read']));
  });

  it('makes up arguments that common formats accept', async () => {
    const formats = { a: z.email(), b: z.uuid(), c: z.url(), d: z.iso.date(), e: z.iso.datetime(), f: z.ipv4() };
    const toolkit = await toolkitOf(tool('mail', vi.fn(), { inputSchema: z.object(formats) }));
    expect(await started({ agent: agent('a'), toolkit })).toEqual(new Set(['mail']));
  });

  it.each([
    ['seen', { output: 'seen', isError: false }],
    [{ rows: 2 }, { output: '{"rows":2}', isError: false }],
    [
      { output: 'gone', isError: true },
      { output: 'gone', isError: true },
    ],
  ])('has a sample return %j', async (result, expected) => {
    const toolkit = await toolkitOf(tool('read', vi.fn()));
    const results = await stepsOf({ agent: agent('a'), toolkit, calls: [{ name: 'read', result }] }, 'toolResult');
    expect(results).toContainEqual(expect.objectContaining(expected));
  });

  it.each([
    [{ calls: [{ name: 'raed' }] }, 'calls[0] names "raed", but the tools are: read.'],
    [{ calls: [{ name: 'read', result: () => 'ok' }] }, 'calls[0].result must be'],
    [{ real: ['tools'] }, 'pass `calls`'],
    [{ real: { tools: true } }, 'real must be a list'],
    [{ toolkit: createToolkit() }, 'toolkit must be what `await createToolkit()` gives'],
  ])('refuses %j', async (bad, message) => {
    const toolkit = await toolkitOf(tool('read', vi.fn()));
    await expect(play({ agent: agent('a'), toolkit, ...bad })).rejects.toThrow(message);
  });
});

it("covers the transitions that a spec's waitFor adds", async () => {
  const payer = agent('payer', { uses: { tools: [tool('pay', vi.fn())] }, waitFor: () => ({ ok: true }) });
  const paths = await loopPaths({ agent: payer, real: ['waitFor'] });
  for (const path of paths) await path.run();
  const { covered, missed } = pathCoverage(paths).transitions;
  expect(covered.map(({ label }) => label)).toContainEqual(expect.stringContaining('waitForFailed'));
  expect(missed).toEqual([]);
});

it('lets a crash repeat an idempotent tool of the spec', async () => {
  const reader = agent('reader', { uses: { tools: [tool('read', vi.fn(), { idempotent: true })] } });
  const turns = [{ calls: [{ name: 'read' }], interruptions: [{ by: 'crash', after: 3 }] }];
  const { steps } = await replay({ agent: reader }, { store: true, turns });
  expect(steps.filter(({ type }) => type === 'toolStart')).toHaveLength(2);
});
