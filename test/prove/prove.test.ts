import { agent, asyncGuardrail, rule } from 'loopchart';
import { ExplorationError, explore, loopPaths, prove, replay } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { assign, createMachine } from 'xstate';
import { about, machine, refuted, toolsNamed } from './support.js';

const fresh = rule.requires('deploy', { after: 'test', resetBy: 'edit' });
const stale = rule.requires('deploy', { after: 'test' });
const noDeploy = rule.atMost('deploy', 0);
const oneByOne = (...names) => names.map((name) => ({ calls: [{ name }] }));

/** Runs a printed test, as its user would. */
function pasted(test, options) {
  // oxlint-disable-next-line typescript/no-implied-eval -- Running the printed text is the point.
  return new Function('it', 'replay', 'options', `return ${test}`)((_, run) => run(), replay, options);
}

describe('a claim', () => {
  it('is proved of rules that keep it', async () => {
    const proof = await prove(about({ rules: [fresh, rule.atMost('deploy', 2)] }, { claims: [fresh, stale] }));
    expect(proof).toMatchObject({ states: 6, neverAllowed: [], deadEnds: 0 });
  });

  it('is refuted by a shortest scenario, with a test that fails until the rule is mended', async () => {
    const options = about({ rules: [stale] }, { claims: [fresh] });
    const error = await refuted(options);
    expect(error).toMatchObject({ kind: 'brokenClaim', claim: 'deploy requires test' });
    expect(error.scenario).toEqual({ turns: oneByOne('test', 'edit', 'deploy') });
    expect(error.message).toContain(error.test);
    await expect(pasted(error.test, options)).rejects.toThrow('deploy started');
    await pasted(error.test, about({ rules: [fresh] }, { claims: [fresh] }));
  });

  it('is the one with the shortest scenario, if several are broken', async () => {
    const error = await refuted(about({ rules: [stale] }, { claims: [fresh, rule.atMost('edit', 0)] }));
    expect(error).toMatchObject({ claim: 'at most 0 edit', scenario: { turns: oneByOne('edit') } });
  });

  it('is told apart from another of the same name', async () => {
    const error = await refuted(about({ rules: [stale] }, { claims: [stale, fresh] }));
    expect(error).toMatchObject({ kind: 'brokenClaim', claim: 'deploy requires test 2' });
  });

  it('is broken by a run that is done too soon', async () => {
    const tested = rule.beforeDone('test', { after: 'edit' });
    const error = await refuted(about({}, { claims: [tested] }));
    expect(error.scenario).toEqual({ turns: [...oneByOne('edit'), {}] });
    await prove(about({ rules: [tested] }, { claims: [tested] }));
  });

  it('is broken if it throws', async () => {
    const guard = () => JSON.parse('{');
    const error = await refuted(about({}, { claims: [machine('c', { a: { on: { 'test.done': { guard } } } })] }));
    expect(error.message).toContain('it threw on test.done');
  });

  it('is broken by a failure', async () => {
    const started = machine('started', { no: { on: { test: 'yes' } }, yes: { on: { test: 'yes', deploy: 'yes' } } });
    const error = await refuted(about({ rules: [started] }, { claims: [stale] }));
    expect(error.kind).toBe('brokenClaim');
    expect(error.scenario.turns).toEqual([{ calls: [{ name: 'test', fault: 'toolFails' }] }, ...oneByOne('deploy')]);
  });

  it('is broken by a crash, unless the tool is idempotent', async () => {
    const guard = ({ event }) => event.output.includes('crash');
    const lax = machine('lax', {
      no: { on: { 'test.error': { guard, target: 'yes' } } },
      yes: { on: { deploy: 'yes' } },
    });
    const options = about({ rules: [lax] }, { claims: [noDeploy] });
    const error = await refuted(options);
    expect(error).toMatchObject({ kind: 'brokenClaim', scenario: { store: true } });
    await expect(pasted(error.test, options)).rejects.toThrow('deploy started');
    const toolkit = await toolsNamed(['test', 'deploy'], { test: { idempotent: true } });
    expect((await prove({ ...options, toolkit })).neverAllowed).toEqual(['deploy']);
  });

  it.each([
    ['at the start', ['loop.message', 'loop.message', 'loop.message']],
    ['after a call', ['test.done', 'loop.message', 'loop.message']],
    ['after a final reply', ['loop.answer', 'loop.message']],
  ])('is broken by messages %s', async (_, events) => {
    const steps = events.map((event, at) => [`s${at}`, { on: { [event]: `s${at + 1}` } }]);
    const gate = machine('gate', {
      ...Object.fromEntries(steps),
      [`s${events.length}`]: { on: { deploy: `s${events.length}` } },
    });
    const error = await refuted(about({ rules: [gate] }, { claims: [noDeploy] }));
    expect(error.kind).toBe('brokenClaim');
    expect(JSON.stringify(error.scenario)).toContain('"message"');
  });

  it('is broken in a later phase, or a later attempt', async () => {
    const states = (meta) => ({ plan: { on: { 'loop.answer': 'build' } }, build: { meta, on: { deploy: 'build' } } });
    const claims = [noDeploy];
    const phased = await refuted(about({ rules: [machine('m', states({ instructions: 'Build.' }))] }, { claims }));
    expect(phased.scenario.turns).toEqual([{}, ...oneByOne('deploy')]);
    const completion = { verify: () => ({ ok: true }), maxAttempts: 2 };
    const retried = await refuted(about({ rules: [machine('m', states({}))], completion }, { claims }));
    expect(retried.scenario.turns).toEqual([{ verdict: 'rejected' }, ...oneByOne('deploy')]);
  });

  it('is broken past an approval, and past the turns of one run', async () => {
    const toolkit = await toolsNamed(['deploy'], { deploy: { needsApproval: true } });
    const options = about({}, { toolkit, claims: [rule.atMost('deploy', 11)] });
    const error = await refuted(options);
    expect(error.scenario.turns).toHaveLength(12);
    await expect(pasted(error.test, options)).rejects.toThrow('deploy started');
  });

  it('is judged on the arguments and results of the samples', async () => {
    const calls = ['a', 'b'].flatMap((id) => ['test', 'deploy'].map((name) => ({ name, args: { id } })));
    const keyed = rule.requires('deploy', { after: 'test', key: 'id' });
    const error = await refuted(about({ rules: [stale] }, { calls, claims: [keyed] }));
    expect(error.scenario.turns).toEqual([{ calls: [calls[0]] }, { calls: [calls[3]] }]);
    const failing = [{ name: 'test', result: { output: 'red', isError: true } }];
    expect((await prove(about({ rules: [stale] }, { calls: failing }))).neverAllowed).toEqual(['deploy']);
  });

  it('is checked by explore too', async () => {
    await expect(explore(about({ rules: [stale] }, { claims: [fresh], seed: 1 }))).rejects.toThrow(ExplorationError);
  });
});

describe('several calls in one reply', () => {
  const apart = machine('apart', {
    idle: { on: { edit: 'editing', deploy: 'idle' } },
    editing: { on: { 'edit.done': 'idle', 'edit.error': 'idle', edit: 'editing' } },
  });

  it('break a claim that holds of one call at a time', async () => {
    const error = await refuted(about({}, { claims: [apart] }));
    expect(error.scenario).toEqual({ turns: [{ calls: [{ name: 'edit' }, { name: 'deploy' }] }] });
    expect(error.message).toContain('In one reply, edit starts, deploy starts');
  });

  it('do not, once a rule or toolConcurrency keeps them apart', async () => {
    expect((await prove(about({ rules: [apart] }, { claims: [apart] }))).states).toBe(1);
    expect((await prove(about({}, { claims: [apart], options: { toolConcurrency: 1 } }))).states).toBe(1);
  });

  it('may end in any order', async () => {
    const inOrder = machine('in order', {
      idle: { on: { edit: 'editing', deploy: 'idle' } },
      editing: { on: { edit: 'editing', deploy: 'editing', 'edit.*': 'idle', 'test.done': 'overtaken' } },
      overtaken: { on: { edit: 'overtaken' } },
    });
    const error = await refuted(about({}, { claims: [inOrder] }), { maxAtOnce: 2 });
    expect(error.kind).toBe('brokenClaim');
    expect(error.scenario.turns[0]).toEqual({ calls: [{ name: 'edit' }, { name: 'test' }], order: [1] });
  });

  it('are tried up to a stated number', async () => {
    const level = (at) => ({ on: { ...(at < 3 && { edit: `n${at + 1}` }), 'edit.done': 'n0', 'edit.error': 'n0' } });
    const claims = [machine('three', Object.fromEntries([0, 1, 2, 3].map((at) => [`n${at}`, level(at)])))];
    expect((await prove(about({}, { claims }))).assumptions.join()).toContain('at most 3 of the calls');
    expect((await refuted(about({}, { claims }), { maxAtOnce: 4 })).scenario.turns[0].calls).toHaveLength(4);
  });
});

describe('a soul that needs a context', () => {
  const options = about({ soul: ({ context }) => `Serve ${context.user}.`, rules: [stale] }, { claims: [fresh] });

  it('is named as what kept a scenario from being confirmed', async () => {
    const error = await refuted(options);
    expect(error).toMatchObject({ kind: 'unproved', scenario: { turns: oneByOne('test', 'edit', 'deploy') } });
    expect(error.message).toMatch(/soul threw while the scenario was being confirmed: .*'user'.*pass `context`/s);
    expect((await refuted({ ...options, context: { user: 'ann' } })).kind).toBe('brokenClaim');
  });

  it('fails the tools that would otherwise pass runs in which nothing happens', async () => {
    const message = /soul threw.*pass `context`/s;
    await expect(replay(options, {})).rejects.toThrow(message);
    await expect(explore(options)).rejects.toThrow(message);
    await expect(loopPaths({ agent: options.agent, toolkit: options.toolkit })).rejects.toThrow(message);
  });
});

describe('a dead end', () => {
  const options = about({ rules: [rule.beforeDone('deploy'), rule.atMost('deploy', 1)] });

  it('is found, with a test that fails', async () => {
    const error = await refuted(options);
    expect(error.kind).toBe('deadEnd');
    expect(error.scenario).toEqual({ turns: [{ calls: [{ name: 'deploy', fault: 'toolFails' }] }] });
    expect(error.message).toContain('"deploy before done" is in "owed", and "at most 1 deploy" is in "spent"');
    await expect(pasted(error.test, options)).rejects.toThrow('did not finish');
    await pasted(error.test, about({}));
  });

  it('is only counted if it is allowed', async () => {
    expect(await prove(options, { allowDeadEnds: true })).toMatchObject({ states: 3, deadEnds: 1 });
  });

  it('may be the start, when a guardrail denies the way out', async () => {
    const guardrails = [({ name }) => (name === 'deploy' ? 'frozen' : '')];
    const error = await refuted(about({ rules: [rule.beforeDone('deploy')], guardrails }));
    expect(error).toMatchObject({ kind: 'deadEnd', scenario: { turns: [] } });
  });
});

describe('a guardrail', () => {
  const claims = [noDeploy];

  it('is relied on if it looks only at the call, and the proof says so', async () => {
    const frozen = ({ name }) => (name === 'deploy' ? 'frozen' : '');
    const proof = await prove(about({ guardrails: [frozen] }, { claims }));
    expect(proof.neverAllowed).toEqual(['deploy']);
    expect(proof.assumptions.join()).toContain('always to deny the samples they denied: frozen');
  });

  it.each([
    ['reads the run', ({ name }, { calls }) => (name === 'deploy' && calls.length >= 0 ? 'no' : '')],
    ['reads the context', ({ name }, { context }) => (name === 'deploy' && !context?.isAdmin ? 'no' : '')],
    ['reads the thread', ({ name }, { threadId }) => (name === 'deploy' && !threadId ? 'no' : '')],
    ['reads the turn', ({ name, turn }) => (name === 'deploy' && turn < 99 ? 'no' : '')],
    ['is async', asyncGuardrail(async ({ name }) => (name === 'deploy' ? 'no' : ''))],
  ])('leaves a claim unproved if it %s', async (_, guardrail) => {
    const error = await refuted(about({ guardrails: [guardrail] }, { claims }));
    expect(error).toMatchObject({ kind: 'unproved', test: undefined });
    expect(error.message).toContain('denied deploy: "no"');
  });

  it('is not taken to deny a call because it makes a copy of it', async () => {
    const audited = (call) => void structuredClone(call);
    expect((await refuted(about({ guardrails: [audited] }, { claims }))).kind).toBe('brokenClaim');
  });

  it('does not judge what a hook gives, and the proof says so', async () => {
    const guardrails = [({ args }) => (args.id === 'live' ? 'no' : '')];
    const calls = ['live', 'staging'].map((id) => ({ name: 'deploy', args: { id } }));
    const proof = await prove(about({ guardrails, hooks: { beforeTool() {} } }, { calls }));
    expect(proof.assumptions).toContain('beforeTool never gives arguments that a guardrail would deny.');
  });

  it('is named where it was assumed to allow a call', async () => {
    const signedIn = (_, { context }) => (context ? '' : 'no');
    const proof = await prove(about({ rules: [stale], guardrails: [signedIn] }, { claims: [stale] }));
    expect(proof.assumptions.join()).toContain('assumed to allow a call whenever that matters: signedIn');
  });

  it('is got past by a longer scenario if it stops the shortest', async () => {
    const guardrails = [({ name }, { calls }) => (name === 'deploy' && calls.length === 0 ? 'not first' : '')];
    const error = await refuted(about({ guardrails, rules: [rule.atMost('edit', 1)] }, { claims }));
    expect(error).toMatchObject({ kind: 'brokenClaim', scenario: { turns: oneByOne('edit', 'deploy') } });
  });

  it('is not relied on if it keeps state', async () => {
    const make = () => {
      let isTested = false;
      const guardrail = ({ name }) => ((isTested ||= name === 'test') || name !== 'deploy' ? '' : 'no');
      return agent('releaser', { guardrails: [guardrail] });
    };
    const calls = [{ name: 'deploy' }];
    await refuted(about({}, { agent: make, calls, claims }));
    await refuted(about({}, { agent: make(), calls, claims }));
  });

  it.each([[['to']], [[]]])('is not relied on for arguments that were made up, with %j required', async (required) => {
    const inputSchema = { type: 'object', properties: { to: { type: 'string' } }, required };
    const toolkit = await toolsNamed(['deploy'], { deploy: { inputSchema } });
    const guardrails = [({ args }) => (args.to === 'staging' ? '' : 'no')];
    expect((await refuted(about({ guardrails }, { toolkit, claims }))).kind).toBe('unproved');
  });
});

describe('a bound', () => {
  const counter = createMachine({
    id: 'counter',
    context: { edits: 0 },
    on: { edit: { actions: assign(({ context }) => ({ edits: context.edits + 1 })) } },
  });

  it.each([
    ['one rule', { rules: [counter] }, [], { maxStatesPerRule: 50 }, '"counter" has more than 50 states'],
    ['one claim', {}, [counter], { maxStatesPerRule: 50 }, '"counter" has more than 50 states'],
    ['all rules', { rules: [fresh, rule.atMost('edit', 2)] }, [], { maxStates: 5 }, 'more than 5 states'],
    ['a claim with the rules', {}, [counter], { maxStates: 5 }, 'the claim "counter" have more than 5'],
  ])('on %s fails the proof as unproved', async (_, spec, claims, settings, message) => {
    const error = await refuted(about(spec, { claims }), settings);
    expect(error.kind).toBe('unproved');
    expect(error.message).toContain(message);
  });

  it('may be met exactly', async () => {
    expect((await prove(about({ rules: [fresh, rule.atMost('edit', 2)] }), { maxStates: 6 })).states).toBe(6);
  });

  it('does not hide a claim that is broken within it', async () => {
    const error = await refuted(about({ rules: [counter, stale] }, { claims: [stale, fresh] }), { maxStates: 40 });
    expect(error.kind).toBe('brokenClaim');
  });

  it('of the budget is not relied on', async () => {
    const error = await refuted(about({ budget: { maxToolCalls: 1 } }, { claims: [rule.atMost('deploy', 1)] }));
    expect(error.kind).toBe('unproved');
    expect(error.message).toContain('maxToolCalls');
  });
});

it.each([
  ['a claim about an unknown tool', { claims: [rule.atMost('deplyo', 0)] }, 'names the tool "deplyo"'],
  ['a claim that is no machine', { claims: [() => {}] }, 'prove.claims[0] must be a machine'],
  ['a sample of an unknown tool', { calls: [{ name: 'ship' }] }, 'calls[0] names "ship"'],
  ['a sample that is invalid', { calls: [{ name: 'edit', args: { id: [] } }] }, 'calls[0] could never run'],
  ['a misspelt option', { claim: [] }, 'prove.claim is not a known field'],
])('refuses %s', async (_, more, message) => {
  await expect(prove(about({ rules: [stale] }, more))).rejects.toThrow(message);
});

it('asks for a sample that it cannot make up', async () => {
  const inputSchema = { type: 'object', properties: { to: { type: 'string', pattern: '^\\d$' } }, required: ['to'] };
  const toolkit = await toolsNamed(['deploy'], { deploy: { inputSchema } });
  await expect(prove(about({}, { toolkit, claims: [noDeploy] }))).rejects.toThrow('No valid call of deploy');
});
