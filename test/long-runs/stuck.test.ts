import { agent, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callEach, tool } from '../support/loop.js';

const DONE = reply.text('Done.');
const budget = { maxRepeats: 2, maxTurns: 60 };
const warningsIn = ({ result }) =>
  result.messages.filter(({ content }) => content?.startsWith('You are repeating')).length;

function someTools() {
  let ticks = 0;
  const image = () => ({ type: 'image', mimeType: 'image/png', data: btoa(String(ticks++)) });
  return [
    ...['a', 'b', 'edit', 'test', 'denied'].map((name) =>
      tool(name, () => ({ output: 'same', metadata: { at: ticks++ } })),
    ),
    tool('clock', () => ticks++),
    tool('shot', () => ({ output: 'same', parts: [image()] })),
    tool('wait', () => 'not yet', { polls: true }),
    tool('ship', () => 'same', { needsApproval: true }),
  ];
}

/** A word is a turn, `+` joins its calls, and digits are an argument. */
const turnsOf = (words) =>
  words
    .split(' ')
    .map((word) =>
      reply.calls(
        word.split('+').map((call) => ({ name: call.replace(/\d+/, ''), args: { n: call.replace(/\D+/, '') } })),
      ),
    );
const on = (words, { spec = {}, ...config } = {}) =>
  deploy([...turnsOf(words), DONE], {
    tools: someTools(),
    spec: {
      budget,
      guardrails: [({ name, args }) => (name === 'denied' || args.n === '0' ? 'No.' : undefined)],
      ...spec,
    },
    ...config,
  });

describe('maxRepeats', () => {
  it.each([
    ['one call', 'a a a a a a', 4],
    ['A-B-A-B', 'a b a b a b a', 5],
    ['a longer cycle', 'a b test a b test a b', 6],
    ['calls in another order', 'a+b b+a a b b', 4],
    ['a denied call', 'denied denied denied denied denied', 4],
    ['an invalid call', 'nope nope nope nope nope', 4],
    ['a polling call that is denied', 'wait0 wait0 wait0 wait0 wait0', 4],
  ])('warns once and then stops %s', async (_, words, turns) => {
    const { run, sent } = await on(words);
    const outcome = await run();
    expect([outcome.status, outcome.cause, outcome.turns, warningsIn(outcome)]).toEqual([
      'incomplete',
      'stuck',
      turns,
      1,
    ]);
    expect(sent().at(-1).content).toMatch(/^You are repeating/);
    expect(outcome.stoppedBy).toContain('maxRepeats (2)');
  });

  it.each([
    ['edit, test, edit, test', 'edit1 test edit2 test edit3 test edit4 test', 0],
    ['a call whose result changes', 'clock clock clock clock clock', 0],
    ['a call whose image changes', 'shot shot shot shot shot', 0],
    ['turns with something new', 'a+b1 a+b2 a+b3 a+b4 a+b5', 0],
    ['a tool that polls', 'wait wait wait wait wait', 0],
    ['a model that heeds the warning', 'a a a', 1],
    ['a model that heeds each warning', 'a a a b b b', 2],
  ])('lets %s finish', async (_, words, warnings) => {
    const outcome = await (await on(words)).run();
    expect([outcome.status, warningsIn(outcome)]).toEqual(['done', warnings]);
  });

  it('lets a model read again what compaction has hidden', async () => {
    const read = tool('read', ({ n }) => `${n} `.repeat(1500));
    const words = Array.from({ length: 30 }, (_, turn) => `read${1 + (turn % 10)}`).join(' ');
    const run = (compaction) => {
      const { options } = scriptedModel([...turnsOf(words), DONE]);
      return agent('a', { budget, uses: { tools: [read] } }).run('go', { ...options, compaction });
    };
    expect([(await run(undefined)).cause, (await run({ windowTokens: 8000 })).status]).toEqual(['stuck', 'done']);
  });

  it('keeps count over pauses', async () => {
    const { run, resume } = await on('ship ship ship ship ship');
    let outcome = await run();
    while (outcome.status === 'pending') outcome = await resume(outcome.checkpoint, approving(outcome));
    expect([outcome.cause, outcome.turns, warningsIn(outcome)]).toEqual(['stuck', 4, 1]);
  });

  it('keeps count over a crash at any write', async () => {
    const words = 'denied denied denied denied denied';
    const store = memoryStore();
    await (await on(words, { options: { store } })).run();
    for (const left of await crashesOf(store)) {
      const outcome = await (await on(words, { options: { store: left } })).resume('r');
      expect([outcome.cause, outcome.turns, warningsIn(outcome)]).toEqual(['stuck', 4, 1]);
    }
  });

  it('warns first when a deploy brings it to a run that is far past it', async () => {
    const words = 'a a a a a a a a a';
    const options = { store: memoryStore() };
    await (await on(words, { options, spec: { budget: { maxTurns: 6 } } })).run();
    const { resume } = await on(words, { options });
    const outcome = await resume('r', { retry: true });
    expect([outcome.cause, outcome.turns, warningsIn(outcome)]).toEqual(['stuck', 7, 1]);
    expect((await resume('r', { retry: true, budget: { maxRepeats: 20 } })).status).toBe('done');
  });

  it('counts afresh in a fork of a run that was stuck', async () => {
    const options = { ...scriptedModel([...turnsOf('a a a a a'), DONE]).options, store: memoryStore() };
    const worker = agent('a', { budget, uses: { tools: someTools() } });
    const { cause, runId, turns } = await worker.run('go', options);
    expect([cause, (await worker.fork(runId, { ...options, turn: turns })).status]).toEqual(['stuck', 'done']);
  });

  it('stops a member, and tells its lead', async () => {
    const { status, result } = await (await on('a a a a a', { asMember: true })).run();
    expect([status, result.toolCalls[0].metadata.cause]).toEqual(['done', 'stuck']);
  });

  it('counts afresh after each message of a thread', async () => {
    const { options } = scriptedModel(() => callEach('a'));
    const thread = agent('a', { budget, uses: { tools: someTools() } }).thread('t', {
      ...options,
      store: memoryStore(),
    });
    for (const text of ['One.', 'Two.']) expect(await thread.send(text)).toMatchObject({ cause: 'stuck', turns: 4 });
  });
});
