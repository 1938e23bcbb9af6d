import { agent, createToolkit, rule } from 'loopchart';
import { explore, loopPaths, pathCoverage, replay } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { tool } from '../support/loop.js';

const extraTools = ['edit', 'test', 'deploy'].map((name) =>
  tool(name, () => 'ok', { needsApproval: name === 'deploy' }),
);
const toolkit = await createToolkit({ builtins: false, extraTools });

describe('loopPaths', { timeout: 300_000 }, () => {
  const release = createMachine({
    id: 'release',
    initial: 'plan',
    states: {
      plan: { meta: { tools: [] }, on: { 'loop.answer': 'untested' } },
      untested: { meta: { instructions: 'Build it.' }, on: { edit: 'untested', 'test.done': 'tested' } },
      tested: { on: { edit: 'untested', deploy: 'tested', 'deploy.done': 'live', 'deploy.error': 'untested' } },
      live: { tags: 'mayFinish', on: { 'loop.message': 'untested' } },
    },
  });
  const releaser = agent('releaser', {
    rules: [release],
    completion: { verify: () => ({ ok: true }), maxAttempts: 2 },
  });

  it('takes every transition of a rule, and all of the chart that lies behind it', async () => {
    const paths = await loopPaths({ agent: releaser, toolkit, options: { transport: 'fetch' } });
    for (const path of paths) await path.run();
    const coverage = pathCoverage(paths);
    coverage.assertComplete();
    const covered = coverage.transitions.covered.map(({ label }) => label);
    expect(covered.filter((label) => label.startsWith('rule release: '))).toHaveLength(8);
    expect(covered).toContain('rule release: live: loop.message → untested');
    const excused = coverage.transitions.unreachable.map(({ label }) => label);
    expect(excused.filter((label) => /Rul|Queue|Turn\b|^verifying|^pending/.test(label))).toEqual([]);
  });

  it('takes the transitions of a rule that lie behind a rejected reply', async () => {
    const states = { first: { on: { 'loop.answer': 'second' } }, second: { on: { edit: 'edited' } }, edited: {} };
    const rules = [createMachine({ id: 'late', initial: 'first', states })];
    const paths = await loopPaths({ agent: agent('a', { ...releaser.spec, rules }), toolkit });
    await paths.find(({ description }) => description.includes('answers, then the model calls edit')).run();
    const covered = pathCoverage(paths).transitions.covered.map(({ label }) => label);
    expect(covered).toContain('rule late: second: edit → edited');
  });

  it('asks for a sample of a tool that a rule names', async () => {
    const paths = await loopPaths({
      agent: agent('a', { rules: [rule.never('edit', { after: 'test' })] }),
      toolkit,
      calls: [{ name: 'edit' }],
    });
    expect(pathCoverage(paths).table()).toContain('a rule names test, which has no valid sample');
  });
});

describe('claims', () => {
  const testedFirst = rule.requires('edit', { after: 'test' });
  const [edit, test] = [{ name: 'edit' }, { name: 'test' }];
  const playing = (claims, scenario, spec = {}) => replay({ agent: agent('a', spec), toolkit, claims }, scenario);

  it('are broken by a call that starts beside the one that it needs, unless a rule holds it back', async () => {
    const scenario = { turns: [{ calls: [test, edit] }] };
    await expect(playing([testedFirst], scenario)).rejects.toThrow(
      'edit started, which it does not allow in its state "locked"',
    );
    await playing([testedFirst], scenario, { rules: [testedFirst] });
  });

  it('are broken by a run that is done too soon', async () => {
    await expect(playing([rule.beforeDone('test')], {})).rejects.toThrow('the run is done in its state "owed"');
  });

  it('count a call once, though it asks a question first', async () => {
    await playing([rule.atMost('edit', 1)], { turns: [{ calls: [{ ...edit, fault: 'toolAsks' }] }] });
  });

  it('are refused if they name a tool that the agent lacks', async () => {
    await expect(playing([rule.atMost('eidt', 1)], {})).rejects.toThrow('names the tool "eidt"');
  });

  it('are searched by explore, and hold where the rules enforce them', { timeout: 300_000 }, async () => {
    const claims = [testedFirst, rule.atMost('edit', 2), rule.beforeDone('test')];
    const given = { toolkit, claims, calls: [edit, test], mayNeverStart: ['deploy'], seed: 1, runs: 40 };
    await expect(explore({ ...given, claims: [testedFirst], agent: agent('a') })).rejects.toMatchObject({
      invariant: testedFirst.id,
      scenario: { turns: [{ calls: [edit] }] },
    });
    await explore({ ...given, agent: agent('a', { rules: claims }) });
  });
});
