import { setImmediate } from 'node:timers/promises';
import { agent, createToolkit } from 'loopchart';
import { explore, replay } from 'loopchart/testing';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { tool } from '../support/loop.js';
import { releasing } from './releaser.js';

const mail = { name: 'mail' };
const read = { name: 'read' };
const stepsOf = ({ steps }, type) => steps.filter((step) => step.type === type);
const namesOf = (trace, type) => stepsOf(trace, type).map(({ name }) => name);
const causesOf = (trace) => stepsOf(trace, 'ending').map(({ status, cause }) => cause ?? status);

describe('explore', { timeout: 300_000 }, () => {
  let warn;
  beforeEach(() => {
    warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    return () => warn.mockRestore();
  });

  const args = JSON.parse('{ "__proto__": { "a-b": "`${x}` \\" \\n */" } }');
  const mailNeverOvertakesRead = (trace) =>
    namesOf(trace, 'toolStart').join().startsWith('read,mail') && stepsOf(trace, 'toolResult')[0]?.name === 'mail'
      ? 'mail finished first'
      : undefined;
  const options = { ...releasing, calls: [read, { ...mail, args }], invariants: [mailNeverOvertakesRead], seed: 3 };

  it('shrinks a failure, and prints a test that fails in the same way', async () => {
    const found = await explore(options).catch((error) => error);
    expect(found.scenario).toEqual({ turns: [{ calls: [read, { ...mail, args }], order: [1] }] });
    expect(found.message).toContain(found.test);
    expect(found.test).toContain('seed: 3');

    const tests = [];
    const replayed = vi.fn(replay);
    // oxlint-disable-next-line typescript/no-implied-eval -- Running the printed text is the point.
    new Function('it', 'replay', 'options', found.test)((_, body) => tests.push(body), replayed, options);
    const { invariant, finding, trace } = found;
    await expect(tests[0]()).rejects.toMatchObject({ invariant, finding, trace });
    expect(JSON.stringify(replayed.mock.calls[0][1])).toBe(JSON.stringify(found.scenario));
  });

  it('gives the same runs for the same seed, and reports the seed that it chose', async () => {
    const tracesFor = async (seed) => {
      const traces = [];
      const result = await explore({ ...releasing, invariants: [(trace) => void traces.push(trace)], seed, runs: 8 });
      return { traces, ...result };
    };
    vi.spyOn(Math, 'random').mockReturnValueOnce(0.25);
    const first = await tracesFor(undefined);
    expect(await tracesFor(first.seed)).toEqual(first);
    expect((await tracesFor(first.seed + 1)).traces).not.toEqual(first.traces);
  });

  it('leaves out the mishaps that it is told to', async () => {
    const neverCancelled = (trace) => (stepsOf(trace, 'cancel').length > 0 ? 'cancelled' : undefined);
    const limited = { ...releasing, invariants: [neverCancelled], seed: 1, runs: 30 };
    await expect(explore(limited)).rejects.toThrow('neverCancelled');
    await explore({ ...limited, without: ['cancel'] });
  });

  it('warns of each tool that never started, and says why, unless that was expected', async () => {
    await explore({ ...releasing, calls: [{ name: 'wipe' }], mayNeverStart: ['read', 'mail'], seed: 1, runs: 1 });
    expect(warn.mock.calls.flat()).toEqual([
      expect.stringMatching(/never started deploy.*Add a sample/),
      expect.stringMatching(/never started wipe.*denied: never/),
    ]);
  });

  it.each([
    [{ mayNeverStart: ['wpie'] }, 'mayNeverStart[0] names "wpie"'],
    [{ invariant: [] }, 'explore.invariant is not a known field; remove it, or use invariants'],
    [{ agent: undefined }, 'agent must be what `agent(name, spec)` gives'],
    [{ runs: 0 }, 'explore.runs must be an integer from 1 up'],
    [{ without: ['crashes'] }, 'explore.without[0] must be'],
    [{ calls: ['read'] }, 'explore.calls[0] must be an object'],
    [{ calls: [{ name: 'raed' }] }, 'calls[0] names "raed", but the tools are: read, mail, deploy, wipe'],
    [{ options: { maxTurn: 1 } }, 'explore.options.maxTurn is not a known field'],
    [{ real: ['store'] }, 'explore.real[0] must be'],
    [{ real: ['tools'], calls: undefined }, 'pass `calls`'],
    [{ options: { maxTurns: 0 } }, 'maxTurns must be an integer'],
  ])('refuses %j', async (bad, message) => {
    await expect(explore({ ...releasing, ...bad })).rejects.toThrow(message);
  });

  it('says what to install, and leaves the rest of the kit working, without fast-check', async () => {
    vi.resetModules();
    vi.doMock('fast-check', () => Promise.reject(new Error('not installed')));
    const kit = await import('loopchart/testing');
    await expect(kit.explore(releasing)).rejects.toThrow('npm install --save-dev fast-check');
    expect(causesOf(await kit.replay(releasing, {}))).toEqual(['done']);
    vi.doUnmock('fast-check');
  });
});

describe('replay', () => {
  it('runs again only the idempotent call that a crash interrupted', async () => {
    const turns = [{ calls: [read, mail], interruptions: [{ by: 'crash', after: 3 }] }];
    const trace = await replay(releasing, { store: true, turns });
    expect(namesOf(trace, 'toolStart')).toEqual(['read', 'mail', 'read']);
    expect(stepsOf(trace, 'toolResult')[0]).toMatchObject({ name: 'mail', output: expect.stringContaining('crash') });
  });

  it.each([
    ['crash', 2],
    ['crashAfterWrite', 1],
  ])('after a %s in the write of a reply, asks for it %i times', async (by, times) => {
    const trace = await replay(releasing, { store: true, turns: [{ interruptions: [{ by, after: 2 }] }] });
    expect(stepsOf(trace, 'request')).toHaveLength(times);
  });

  it('crashes where a kept scenario counts one more write than a turn makes', async () => {
    const turns = [{ calls: [mail], interruptions: [{ by: 'crash', after: 5 }] }];
    const types = (await replay(releasing, { store: true, turns })).steps.map(({ type }) => type);
    expect(types.filter((type) => ['toolStart', 'toolResult', 'resume', 'verdict'].includes(type))).toEqual([
      'toolStart',
      'toolResult',
      'resume',
      'verdict',
      'resume',
    ]);
  });

  it.each([undefined, 'resume', 'waitFor'])('asks again by %s after an edit that is invalid', async (answerBy) => {
    const inputSchema = z.object({ cents: z.int(), currency: z.string().default('EUR') });
    const toolkit = await createToolkit({ extraTools: [tool('pay', vi.fn(), { inputSchema, needsApproval: true })] });
    const calls = [{ cents: 'two' }, { cents: 2 }].map((edit) => ({ name: 'pay', args: { cents: 1 }, edit }));
    const trace = await replay({ agent: agent('payer'), toolkit }, { answerBy, turns: [{ calls }] });
    expect(
      stepsOf(trace, 'toolStart')
        .map(({ args }) => `${args.cents} ${args.currency}`)
        .toSorted(),
    ).toEqual(['1 EUR', '2 EUR']);
  });

  it('reports a machine that throws in its first step', async () => {
    const provide = { guards: { isOutOfTurns: () => expect.fail('broken') } };
    await expect(replay({ ...releasing, provide }, {})).rejects.toThrow(/the machine threw: .*broken/s);
  });

  it('resumes a run whose store failed', async () => {
    const turns = [{ calls: [mail], interruptions: [{ by: 'storeFails', after: 3 }] }];
    const trace = await replay(releasing, { store: true, turns });
    expect(causesOf(trace)).toEqual(['store', 'done', 'done']);
    expect(namesOf(trace, 'toolStart')).toEqual(['mail']);
  });

  it.each([undefined, 'resume', 'waitFor'])('grants and refuses approvals by %s', async (answerBy) => {
    const calls = [{ name: 'deploy', answer: 'refused' }, { name: 'deploy' }];
    const trace = await replay(releasing, { answerBy, turns: [{ calls }] });
    expect(stepsOf(trace, 'toolStart').map(({ id }) => id)).toEqual(['call_0_1']);
    expect(causesOf(trace).at(-1)).toBe('done');
  });

  it('lets a request expire on the simulated clock, even under fake timers', async ({ onTestFinished }) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const trace = await replay(releasing, {
      turns: [{ calls: [{ ...mail, fault: 'toolAsks', answer: 'unanswered' }] }],
    });
    expect(stepsOf(trace, 'toolResult')[0].output).toContain('expired');
  });

  it.each([
    [[], []],
    [['tools'], ['tool']],
    [['hooks'], ['hook']],
    [['verifier'], ['verifier']],
  ])('with real: %j, runs %j', async (real, expected) => {
    const ran = [];
    const slowly = (name, value) => async () => {
      for (let round = 0; round < 5; round++) await setImmediate();
      ran.push(name);
      return value;
    };
    const completion = { verify: slowly('verifier', { ok: true }), maxAttempts: 1 };
    const mailer = agent('mailer', { hooks: { beforeTool: slowly('hook') }, completion });
    const toolkit = await createToolkit({ extraTools: [tool('mail', slowly('tool', 'sent'))] });
    const trace = await replay({ agent: mailer, toolkit, real }, { turns: [{ calls: [mail] }] });
    expect(ran).toEqual(expected);
    expect(causesOf(trace)).toEqual(['done']);
  });

  it('shows that a guardrail which counts in memory forgets at a crash', async () => {
    const mailsOnce = () => {
      let mails = 0;
      return agent('mailer', { guardrails: [() => (mails++ > 0 ? 'one mail only' : 'allow')] });
    };
    const mailsSent = async (interruptions) => {
      const scenario = { store: true, turns: [{ calls: [mail] }, { calls: [mail], interruptions }] };
      return namesOf(await replay({ ...releasing, agent: mailsOnce }, scenario), 'toolStart').length;
    };
    expect([await mailsSent([]), await mailsSent([{ by: 'crash' }])]).toEqual([1, 2]);
  });

  it.each([
    [{ call: [mail] }, 'scenario.turns[0].call is not'],
    [{ calls: [{ name: 'mial' }] }, 'scenario.turns[0].calls[0] names "mial"'],
    [{ fault: 'misfit' }, 'needs an agent with spec.output'],
    ...['crash', 'crashAfterWrite', 'storeFails'].map((by) => [{ interruptions: [{ by }] }, 'needs a store']),
  ])('refuses the turn %j, which would check nothing', async (turn, message) => {
    await expect(replay(releasing, { turns: [turn] })).rejects.toThrow(message);
  });
});
