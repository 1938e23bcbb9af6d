import { agent, createToolkit, defineTool } from 'loopchart';
import { loopPaths, pathCoverage } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor } from 'xstate';
import { z } from 'zod';
import { fullest } from './fullest.js';

async function runAll(given) {
  const paths = await loopPaths(given);
  for (const path of paths) await path.run();
  return pathCoverage(paths);
}
const find = (paths, words) => paths.find(({ description }) => description.includes(words));
const fullestPaths = await loopPaths((await fullest()).given);
const toolkitOf = (...tools) =>
  createToolkit({ extraTools: tools.map((tool) => defineTool({ description: 'A tool.', run: () => 'ok', ...tool })) });

describe('loopPaths', { timeout: 300_000 }, () => {
  it('gives large budgets as many paths as small ones, and reaches their endings', async () => {
    const budget = { maxTurns: 200, maxToolCalls: 100, maxTokens: 10_000_000 };
    const large = await loopPaths((await fullest({ budget, maxAttempts: 50 })).given);
    expect(large.length).toBe(fullestPaths.length);
    expect(large.length).toBeLessThan(150);
    expect(new Set(large.map(({ description }) => description)).size).toBe(large.length);
    const reach = (cause) => large.find((path) => path.cause === cause).run();
    expect(await reach('maxTurns')).toMatchObject({ cause: 'maxTurns', turns: 200 });
    expect(await reach('completion')).toMatchObject({ cause: 'completion', attempts: 50 });
    expect((await reach('maxToolCalls')).result.toolCalls.filter(({ isError }) => !isError)).toHaveLength(100);
  });

  it.each([
    ['no tools', {}, {}, false],
    ['one turn', { budget: { maxTurns: 1 } }, {}],
    ['no calls to spend', { budget: { maxToolCalls: 0 } }, {}],
    ['one call to spend', { budget: { maxToolCalls: 1 } }, { retries: 0 }],
    ['a timeout', {}, { timeoutMs: 700, stream: true }],
    ['the Anthropic style', {}, { style: 'anthropic' }],
    ['the Responses style', {}, { style: 'responses' }],
    ['a provider of its own', {}, { provider: { name: 'own', complete: () => expect.unreachable() } }],
  ])('misses nothing of an agent with %s', async (name, spec, options, hasTools = true) => {
    const inputSchema = z.object({ n: z.int().min(3), kind: z.enum(['a']), tags: z.array(z.string()).min(1) });
    const toolkit = hasTools ? await toolkitOf({ name: 'work', inputSchema }) : undefined;
    const { states, transitions } = await runAll({ agent: agent('a', spec), options, toolkit });
    expect([...states.missed, ...transitions.missed]).toEqual([]);
    // With one turn, the model cannot reply while a job runs, nor be asked again for a real call.
    const unexplained = transitions.unreachable.filter(({ reason }) => reason.includes('no way'));
    expect(unexplained.filter(({ label }) => name !== 'one turn' || !/awaitingJobs|keepsWriting/.test(label))).toEqual(
      [],
    );
  });

  it('misses nothing when every call needs approval', async () => {
    const toolkit = await toolkitOf({ name: 'pay', needsApproval: true });
    const { transitions } = await runAll({ agent: agent('a', { budget: { maxToolCalls: 2 } }), toolkit });
    expect(transitions.missed).toEqual([]);
  });

  it('names the status and the guardrail that denied', async () => {
    const { result } = await find(
      fullestPaths,
      'done: the model calls look {"path":".env"}; noSecrets denies it',
    ).run();
    expect(result.toolCalls).toMatchObject([{ output: 'denied: it is secret' }]);
  });

  it.each(['tools', 'hooks', 'verifier', 'store', 'fetch', 'waitFor', 'inputGuardrails'])(
    'runs real: [%s], and no more',
    async (part) => {
      const { given, ran } = await fullest({ options: { limits: { maxCallsPerReply: 1 } } });
      const paths = await loopPaths({ ...given, calls: [{ name: 'ship' }], real: [part] });
      await find(paths, 'ship is approved; ship returns').run();
      expect([...new Set(ran)]).toEqual([part]);
    },
  );

  it('fails at the step where a real tool leaves the path', async () => {
    const toolkit = await toolkitOf({ name: 'work', run: () => Promise.reject(new Error('broken')) });
    const paths = await loopPaths({ agent: agent('a'), toolkit, calls: [{ name: 'work' }], real: ['tools'] });
    await expect(find(paths, 'work returns').run()).rejects.toThrow(/\(work returns\).*0 failed calls.*1 failed calls/);
  });

  it("checks the user's invariants, and counts no path that fails", async () => {
    const neverShips = ({ steps }) => (steps.some(({ type }) => type === 'toolStart') ? 'it shipped' : undefined);
    const toolkit = await toolkitOf({ name: 'ship' });
    const path = find(await loopPaths({ agent: agent('a'), toolkit, invariants: [neverShips] }), 'ship returns');
    await expect(path.run()).rejects.toThrow('neverShips is broken: it shipped');
    expect(pathCoverage([path]).transitions.covered).toEqual([]);
  });

  it('calls back for states and events, and fails with a callback', async () => {
    const path = find(fullestPaths, 'noSecrets denies it');
    const seen = [];
    await path.run({
      states: { 'running.vetting': ({ state }) => seen.push(state), done: ({ state }) => seen.push(state) },
      events: { denial: ({ guardrail }) => seen.push(guardrail) },
    });
    expect(seen).toEqual(['running.vetting', 'noSecrets', 'done']);
    await expect(path.run({ states: { running: () => Promise.reject(new Error('mine')) } })).rejects.toThrow('mine');
    await expect(path.run({ states: { vetting() {} } })).rejects.toThrow(/vetting/);
    await expect(path.run({ events: { denied() {} } })).rejects.toThrow(/denied/);
  });

  it('keeps the time of an actor that a driver owns, and says when a driver falls short', async () => {
    const paths = await loopPaths({ agent: agent('a'), options: { timeoutMs: 3_600_000 } });
    const drive = (machine) => ({ run: (prompt) => createActor(machine, { input: { prompt } }).start() });
    expect(await find(paths, 'the time runs out').run({ drive })).toMatchObject({ cause: 'timeout' });
    expect(await find(paths, 'a message comes').run({ drive })).toMatchObject({ status: 'done' });
    await expect(find(paths, 'a cancel').run({ drive })).rejects.toThrow('The driver has no cancel()');
    await expect(paths[0].run({ drive: () => ({ run() {} }), stepTimeoutMs: 1 })).rejects.toThrow('took no step');
  });

  it.each([
    [{ calls: [{ args: {} }] }, /calls\[0\]\.name/],
    [{ real: ['model'] }, /real\[0\]/],
    [{ real: ['tools'] }, /pass `calls`/],
    [{ real: ['store'] }, /no options\.store/],
    [{ agent: 'a' }, /agent/],
  ])('refuses %j', (given, message) => expect(loopPaths({ agent: agent('a'), ...given })).rejects.toThrow(message));
});

describe('pathCoverage', { timeout: 300_000 }, () => {
  it('tells a guardrail that no sample trips from what the agent cannot reach', async () => {
    const noShell = ({ name }) => (name === 'bash' ? 'no shell' : 'allow');
    const toolkit = await toolkitOf({ name: 'work' });
    const coverage = await runAll({ agent: agent('a', { guardrails: [noShell] }), toolkit });
    expect(coverage.untrippedGuardrails).toEqual(['noShell']);
    expect(coverage.transitions.missed).toMatchObject([
      { label: 'running.vetting: [isDeniedBy noShell] / denyCall noShell' },
    ]);
    expect(coverage.states.unreachable).toEqual([{ id: 'loop.retry', label: 'retry', reason: 'one attempt' }]);
    expect(coverage.table()).toContain('[isOutOfTokens] → running.stopping (no maxTokens)');
    expect(coverage.diagram().match(/✗/g)).toHaveLength(1);
    expect(coverage.assertComplete).toThrow(/no sample trips.*\n {2}noShell/);
  });

  it('is complete for an agent whose guardrail allows one call a reply', async () => {
    const oneAtATime = ({ id }) => (id.endsWith('_0') ? 'allow' : 'one at a time');
    const careful = agent('a', { guardrails: [oneAtATime], budget: { maxToolCalls: 2 } });
    const coverage = await runAll({ agent: careful, toolkit: await toolkitOf({ name: 'work' }) });
    expect(coverage.assertComplete).not.toThrow();
    expect(coverage.untrippedGuardrails).toEqual([]);
  });

  it('is complete for an agent that never has two calls open', async () => {
    const options = { limits: { maxCallsPerReply: 1 } };
    const thrifty = agent('a', { budget: { maxToolCalls: 2 } });
    const coverage = await runAll({ agent: thrifty, options, toolkit: await toolkitOf({ name: 'work' }) });
    expect(coverage.assertComplete).not.toThrow();
    expect(coverage.table()).toContain('the search found no way');
  });

  it('asks for a text when the one that it made up does not fit the output', async () => {
    const typed = agent('a', { output: z.object({ code: z.string().refine((code) => code === 'A1') }) });
    expect((await runAll({ agent: typed })).assertComplete).toThrow('add one to `texts`');
    expect((await runAll({ agent: typed, texts: ['{"code":"A1"}'] })).assertComplete).not.toThrow();
  });

  it('is complete for a guardrail that reads the run, which is no state of its own', async () => {
    const once = ({ name }, { calls }) => (calls.some((call) => call.name === name) ? 'once only' : 'allow');
    const coverage = await runAll({
      agent: agent('a', { guardrails: [once] }),
      toolkit: await toolkitOf({ name: 'work' }),
    });
    expect(coverage.assertComplete).not.toThrow();
  });

  it('says when one guardrail shadows another', async () => {
    const [noWork, neverWork] = [() => 'no', () => 'never'];
    const shadowed = agent('a', { guardrails: [noWork, neverWork] });
    const { table } = await runAll({
      agent: shadowed,
      toolkit: await toolkitOf({ name: 'work' }),
      calls: [{ name: 'work' }],
    });
    expect(table()).toContain('guardrail 2 would deny work, but guardrail 1 denies it first');
    expect(table()).not.toContain('no sample trips');
  });

  it.each([
    ['no sample gets to run', { inputSchema: z.object({ n: z.int() }) }],
    ['no sample needs approval', { needsApproval: () => false }],
  ])('is not complete when %s', async (advice, tool) => {
    const toolkit = await toolkitOf({ name: 'work', ...tool });
    expect((await runAll({ agent: agent('a'), toolkit, calls: [{ name: 'work' }] })).assertComplete).toThrow(advice);
  });

  it('counts runs, not plans', async () => {
    const paths = await loopPaths({ agent: agent('a') });
    expect(pathCoverage(paths).states.percent).toBe(0);
    await paths[0].run();
    expect(pathCoverage(paths).states.missed.map(({ label }) => label)).toEqual([
      'running.backingOff',
      'running.vetting',
      'running.callingTools',
      'running.stopping',
      'incomplete',
      'error',
    ]);
    expect(() => pathCoverage([])).toThrow('one or more paths');
  });
});
