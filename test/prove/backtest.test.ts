import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { agent, asyncGuardrail, memoryStore, pending, rule } from 'loopchart';
import { recordTo } from 'loopchart/node';
import { backtest, reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { calls, done, world } from '../rules/world.js';
import { never, throwing } from '../support/loop.js';
import { machine, toolsNamed } from './support.js';

const fixture = (path) => readFileSync(new URL(`../fixtures/${path}`, import.meta.url), 'utf8');
const findFirst = rule.requires('pay', { after: 'find', key: 'id' });
const clerk = agent('clerk', { rules: [findFirst] });
const user = (content = 'Go.') => ({ role: 'user', content });

/** One call and its result. Every call has the same id, as in some servers' logs. */
const exchange = (name, args, output = 'ok') => [
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c', type: 'function', function: { name, arguments: JSON.stringify(args) } }],
  },
  { role: 'tool', tool_call_id: 'c', content: output },
];
const found = (output) => [user(), ...exchange('find', { id: 'a' }, output), ...exchange('pay', { id: 'a' })];
const brief = (denials) => denials.map(({ transcript, name, by }) => `${transcript} ${name} ${by}`);

describe('a list of messages', () => {
  it('gives each denied call, with its transcript, its rule and the reason', async () => {
    const transcripts = [found(), [...found(), ...exchange('pay', { id: 'b' })], []];
    expect(await backtest({ agent: clerk, transcripts })).toEqual([
      { transcript: 1, name: 'pay', args: { id: 'b' }, by: 'pay requires find', reason: expect.stringContaining('id') },
    ]);
  });

  it("has failures where isError or the loop's own wording says so", async () => {
    const transcripts = ['Error: none', 'find failed: boom', 'denied: no', 'ok'].map(found);
    const flagged = async (isError?) =>
      (await backtest({ agent: clerk, transcripts, isError })).map(({ transcript }) => transcript);
    expect(await flagged()).toEqual([1, 2]);
    expect(await flagged((output, { name }) => name === 'find' && output.startsWith('Error'))).toEqual([0, 1, 2]);
    await expect(flagged(async () => false)).rejects.toThrow('What isError returns must be true or false');
  });

  it.each([
    'by a crash, so its effect is unknown: it may or may not have happened. Check before you repeat it.',
    'when the run stopped, so its effect is unknown.',
  ])('has a failure where a call was interrupted %s', async (how) => {
    const transcripts = [found(`The call was interrupted ${how}`)];
    expect(brief(await backtest({ agent: clerk, transcripts }))).toEqual(['0 pay pay requires find']);
  });

  it.each([
    ['timed out', { tools: { find: { run: never, timeoutMs: 1 } } }],
    ['gave a result that is no JSON', { tools: { find: { run: () => ({ toJSON: throwing(new Error('no')) }) } } }],
    ['had its result withheld', { options: { hooks: { afterTool: throwing(new Error('no')) } } }],
    [
      'never stopped asking',
      {
        tools: { find: { run: () => pending({ kind: 'question', prompt: `${Math.random()}?` }) } },
        options: { waitFor: () => ({ ok: true }) },
      },
    ],
  ])('has a failure where a call %s', async (_, setup) => {
    const { result } = await (await world((__, index) => (index ? done : calls('find:a')), {}, setup)).run();
    expect(result.toolCalls).toMatchObject([{ isError: true }]);
    const transcripts = [[...result.messages, ...exchange('pay', { id: 'a' })]];
    expect(brief(await backtest({ agent: clerk, transcripts }))).toEqual(['0 pay pay requires find']);
  });

  it('has a failure where a member stopped short', async () => {
    const task = reply.call('task', { agent: 'helper', prompt: 'Look.' });
    const { result } = await (await world([task, reply.filtered(), done], { team: [agent('helper')] })).run();
    const lead = agent('lead', { rules: [rule.requires('pay', { after: 'task' })] });
    const transcripts = [[...result.messages, ...exchange('pay', {})]];
    expect(brief(await backtest({ agent: lead, transcripts }))).toEqual(['0 pay pay requires task']);
  });

  it('reads arguments as the loop does, and so judges no call that the loop would find invalid', async () => {
    const once = JSON.stringify({ id: 'a' });
    const transcripts = [once, JSON.stringify(once), 'null', ''].map((args) => [user(), ...exchange('pay', args)]);
    expect(brief(await backtest({ agent: clerk, transcripts }))).toEqual(['0 pay pay requires find']);
  });

  it('may end before its last result', async () => {
    const transcripts = [[user(), exchange('pay', { id: 'a' })[0]]];
    expect(await backtest({ agent: clerk, transcripts })).toHaveLength(1);
  });

  it('goes on as if a denied call had not run', async () => {
    const noFinding = asyncGuardrail(async ({ name }, { context }) => (name === 'find' ? context : ''));
    const strict = agent('clerk', { rules: [findFirst], guardrails: [noFinding] });
    const denials = await backtest({ agent: strict, transcripts: [found()], context: 'closed' });
    expect(brief(denials)).toEqual(['0 find guardrail 1', '0 pay pay requires find']);
    expect(denials[0].reason).toBe('closed');
  });

  it("tells a person's message from the loop's", async () => {
    const agreed = machine('agreed', {
      working: { on: { 'loop.answer': 'asked' } },
      asked: { meta: { instructions: 'Wait for a yes.' }, on: { 'loop.message': 'agreed' } },
      agreed: { on: { pay: 'working' } },
    });
    const transcripts = ['Yes.', 'Your work did not verify. Fix that.', 'Wait for a yes.'].map((text) => [
      user(),
      { role: 'assistant', content: 'Shall I pay?' },
      user(text),
      ...exchange('pay', {}),
    ]);
    const denials = await backtest({ agent: agent('clerk', { rules: [agreed] }), transcripts });
    expect(brief(denials)).toEqual(['1 pay agreed', '2 pay agreed']);
  });

  it('is validated if the tools are known, and no tool runs', async () => {
    const inputSchema = z.object({ id: z.string().toLowerCase() });
    const toolkit = await toolsNamed(['find', 'pay'], { find: { inputSchema }, pay: { inputSchema } });
    const transcripts = [[...found(), ...exchange('pay', { id: 'A' }), ...exchange('pay', { id: [] })]];
    expect(await backtest({ agent: clerk, transcripts })).toHaveLength(2);
    expect(await backtest({ agent: clerk, transcripts, toolkit })).toEqual([]);
    await expect(backtest({ agent: clerk, transcripts, toolkit: await toolsNamed(['pay']) })).rejects.toThrow('"find"');
  });

  it('gets an agent of its own from a function', async () => {
    const make = () => {
      let count = 0;
      return agent('clerk', { guardrails: [() => (++count > 2 ? 'too many' : '')] });
    };
    expect(await backtest({ agent: make, transcripts: [found(), found()] })).toEqual([]);
  });
});

it('denies just what the real loop denies, from a stored run or from its messages', async () => {
  const busy = ({ name }, run) => (name === 'deploy' && run.calls.length % 3 === 0 ? 'busy' : '');
  const rules = [findFirst, rule.atMost('pay', 2), rule.requires('deploy', { after: 'test', resetBy: 'edit' })];
  const aReply = fc.array(
    fc.constantFrom('find:a', 'find:b', 'find:bad', 'pay:a', 'pay:b', 'pay:bad', 'edit', 'test', 'deploy'),
    { minLength: 1, maxLength: 4 },
  );
  const reasons = (denials) => denials.map(({ name, reason }) => `${name} ${reason}`);
  for (const replies of fc.sample(fc.array(aReply, { minLength: 2, maxLength: 4 }), { seed: 1, numRuns: 25 })) {
    const script = () => [...replies.map((texts) => calls(...texts)), done];
    const store = memoryStore();
    const { result } = await (await world(script(), {})).run({ store, runId: 'past' });
    const strict = await world(script(), { rules, guardrails: [busy] });
    await strict.run();
    for (const past of [{ store, runId: 'past' }, result.messages]) {
      const isError = (_, { args }) => args.id === 'bad';
      const denials = await backtest({ agent: strict.worker, transcripts: [past], isError });
      expect(reasons(denials), JSON.stringify(replies)).toEqual(reasons(strict.events('denial')));
    }
  }
});

it('judges a stored call by the arguments that it ran with', async () => {
  const store = memoryStore();
  const hooks = { beforeTool: ({ name }) => (name === 'pay' ? { args: { id: 'b' } } : undefined) };
  const past = await world([calls('find:a'), calls('pay:a'), reply.text('Paid.')], { hooks });
  await past.run({ store, runId: 'past' });
  const denials = await backtest({ agent: clerk, transcripts: [{ store, runId: 'past' }] });
  expect(denials).toMatchObject([{ args: { id: 'b' } }]);
});

describe('what was kept', () => {
  const denyAll = (name) => agent(name, { guardrails: [() => 'no'] });
  const namesIn = async (past, name = 'other') =>
    (await backtest({ agent: denyAll(name), transcripts: [past] })).map((denial) => denial.name);

  it.each(['v1', 'v2'])('is read from a checkpoint of %s, with its open calls', async (version) => {
    const saved = JSON.parse(fixture(`checkpoints/${version}.json`));
    expect(await namesIn(saved.checkpoint ?? saved)).toEqual(['build', 'lookup', 'tag', 'deploy']);
  });

  it('is read from the stored runs of version 1', async () => {
    const runs = Object.values(JSON.parse(fixture('recorded/stored-v1.json')));
    const transcripts = runs
      .filter(({ entries }) => entries.length > 0)
      .map(({ entries }) => ({ store: { load: async () => entries.map(({ data }) => data) }, runId: 'run' }));
    expect((await backtest({ agent: denyAll('lead'), transcripts })).length).toBeGreaterThan(10);
  });

  it('is read from a recording of version 1, with the calls that ran and those that did not', async () => {
    const text = fixture('recordings/v1.jsonl');
    expect(await namesIn(text)).toEqual(expect.arrayContaining(['add', 'page']));
    const denials = await backtest({ agent: agent('a', { rules: [rule.atMost('add', 0)] }), transcripts: [text] });
    expect(denials.slice(0, 2).map(({ args }) => args.a)).toEqual([13, 1]);
    expect(await backtest({ agent: agent('a', { rules: [rule.atMost('add', 1)] }), transcripts: [text] })).toEqual([]);
  });

  it("is one conversation for all of a thread's runs in a recording", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'loopchart-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { inspect, close } = recordTo(join(folder, 'thread.jsonl'));
    const script = [calls('find:bad', 'pay:a'), done, calls('pay:bad'), done];
    const past = await world([...script, ...script], { soul: ({ runId }) => runId });
    for (const id of ['first', 'second']) {
      const thread = past.worker.thread(id, { ...past.options, store: memoryStore(), inspect });
      for (const prompt of ['Find it.', 'Pay it.']) await thread.send(prompt);
    }
    close();
    const denials = await backtest({ agent: clerk, transcripts: [readFileSync(join(folder, 'thread.jsonl'), 'utf8')] });
    expect(denials.map(({ args }) => args.id)).toEqual(['a', 'bad', 'a', 'bad']);
  });

  it("is the agent's own runs in a team's recording", async () => {
    const text = fixture('recordings/v1-team.jsonl');
    expect(await namesIn(text, 'lead')).toEqual(['task', 'pay', 'build']);
    expect(await namesIn(text, 'helper')).toEqual([]);
    await expect(namesIn(text)).rejects.toThrow('has no run of "other"');
  });
});

it.each([
  ['a flat list of messages', user(), 'transcripts[1] must be a list of messages'],
  ['a message with no role', [{ content: 'Hi' }], 'transcripts[1][0].role'],
  ['a result with no call', [exchange('pay', {})[1]], 'transcripts[1][0] is a tool result'],
  ['calls in another format', [{ role: 'assistant', content: [{ type: 'tool_use', name: 'pay' }] }], '"tool_use" part'],
  ['a text that is no recording', 'runs.jsonl', 'transcripts[1]: This is no loopchart recording'],
  ['an unknown run', { store: memoryStore(), runId: 'lost' }, 'transcripts[1]: The store has no run "lost"'],
  [
    'a newer checkpoint',
    { format: 'loopchart.checkpoint', version: 99 },
    'transcripts[1]: The checkpoint has the newer',
  ],
])('refuses %s, and says which transcript it is', async (_, past, message) => {
  await expect(backtest({ agent: clerk, transcripts: [found(), past] })).rejects.toThrow(message);
});
