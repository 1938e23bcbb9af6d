import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';
import { agent, createToolkit, memoryStore, pending, rule } from 'loopchart';
import { replayRun, reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { readRecording } from '../../src/inspect/recording.js';
import { translator } from '../../src/inspect/translate.js';
import { testOf } from '../../visualizer/sources/as-test/index.js';
import { callEach, deferred, never, throwing, tool } from '../support/loop.js';

function noLargeSums({ args }) {
  return args.sum > 100 ? 'too much' : 'allow';
}

const pay = (sum) => reply.call('pay', { sum });
const yes = () => ({ ok: true });
const SUM = { type: 'object', properties: { sum: { type: 'number' } } };

/** Runs the source of a test with this subject in place of the user's. */
async function runTest(source, subject) {
  const code = source.replace(/^import .*$/gm, '').replace('const subject = { agent };', '');
  const tests = [];
  const scope = { assert, test: (_, body) => tests.push(body), replayRun, reply, scriptedModel, subject };
  compileFunction(code, Object.keys(scope))(...Object.values(scope));
  expect(tests).toHaveLength(1);
  await tests[0]();
}

/**
 * Records what `act` does with an agent on a scripted model, and checks that the copied test passes with no real tool
 * running. `passesWith` tries it on the agent with another spec.
 */
async function copied(script, { spec = {}, options = {}, tools = {}, capture = {}, act, pick = 0, from = 0 } = {}) {
  let isReplay = false;
  const real = { look: () => 'seen', pay: () => 'paid', wire: () => 'sent', ...tools };
  const toolkit = await createToolkit({
    extraTools: Object.entries(real).map(([name, run]) =>
      tool(name, (...args) => (isReplay ? (ranForReal = true) : run(...args)), {
        inputSchema: SUM,
        needsApproval: name === 'wire',
      }),
    ),
  });
  let ranForReal = false;
  const events = [];
  const inspect = translator((event) => events.push(JSON.parse(JSON.stringify(event))), {
    maxTextChars: 100_000,
    ...capture,
  });
  const clerk = agent('clerk', { guardrails: [noLargeSums], ...spec });
  const all = { ...scriptedModel(script).options, ...options, inspect };
  const result = await (act ?? (() => clerk.run('Go.', { ...all, toolkit })))({
    loop: clerk.loop(all, toolkit),
    clerk,
    options: { ...all, toolkit },
    events,
  });
  isReplay = true;
  const loops = events.filter(({ name, parentId }) => name === 'loop' && !parentId);
  const source = testOf(events.slice(events.indexOf(loops[from])), loops[pick].sessionId);
  const runWith = (changes) =>
    runTest(source, { agent: agent('clerk', { ...clerk.spec, ...changes }), toolkit, options });
  await runWith({}).catch((error) => expect.fail(`${error.stack}\n${source}`));
  expect(ranForReal).toBe(false);
  return { source, runWith, result };
}

describe('a run that is copied as a test', () => {
  it('passes, and fails once the guardrail is removed', async () => {
    const { source, runWith } = await copied([pay(900), callEach('look', 'pay'), reply.text('Paid a little.')]);
    expect(source).not.toContain('Inexact');
    await expect(runWith({ guardrails: [] })).rejects.toThrow(/noLargeSums/);
    await expect(runWith({ guardrails: [noLargeSums, () => 'never'] })).rejects.toThrow(/deep-equal/);
  });

  it('fails once a rule is removed', async () => {
    const spec = { rules: [rule.requires('pay', { after: 'look' })] };
    const { runWith } = await copied([pay(1), callEach('look'), pay(1), reply.text('Paid.')], { spec });
    await expect(runWith({ rules: [] })).rejects.toThrow(/deep-equal/);
  });

  it.each([
    ['an approval', { ok: true }, 1],
    ['a refusal', { ok: false, reason: 'not today' }, 0],
    ['an edit that a guardrail denies', { ok: true, args: { sum: 900 } }, 0],
  ])('replays %s, given inline or to a resume', async (_, answer, count) => {
    const script = [callEach('wire'), reply.text('Over.')];
    const inline = await copied(script, { options: { waitFor: () => answer } });
    const resumed = await copied(script, {
      async act({ loop }) {
        const { checkpoint, requests } = await loop.run('Go.');
        return loop.resume(checkpoint, { answers: [{ id: requests[0].id, ...answer }] });
      },
    });
    expect(resumed.source).toBe(inline.source);
    expect(/run\.ran, \[\]/.test(inline.source)).toBe(count === 0);
  });

  it('replays a run that still waits, and one whose recording begins with its resume', async () => {
    const script = [callEach('look'), callEach('look', 'wire'), reply.text('Sent.')];
    expect((await copied(script)).source).toContain('status, "pending"');
    const act = async ({ loop }) => {
      const { checkpoint, requests } = await loop.run('Go.');
      return loop.resume(checkpoint, { answers: [{ id: requests[0].id, ok: true }] });
    };
    const { source } = await copied(script, { act, from: 1, pick: 1 });
    expect(source).toMatch(/Inexact: The recording lacks the start.*run\.ran, \[\{ id: "call_1_1", name: "wire" \}\]/s);
  });

  it("replays a tool's own requests, a question and a verifier's sign-off", async () => {
    const tools = { look: (_, { answer }) => answer?.data ?? pending({ kind: 'login', prompt: 'Sign in.' }) };
    const verify = (_, { answer }) => (answer ? { ok: true } : pending({ kind: 'review', prompt: 'Good?' }));
    const script = [
      callEach('look'),
      reply.call('question', { questions: [{ question: 'Who?' }] }),
      reply.text('Ann.'),
    ];
    const options = { waitFor: () => ({ ok: true, data: 'Ann' }) };
    const { source } = await copied(script, { tools, options, spec: { completion: { verify, maxAttempts: 1 } } });
    expect(source.match(/type: "answer"/g)).toHaveLength(3);
  });

  it('replays failed verdicts, and fails once the verifier is removed', async () => {
    const verdicts = [{ ok: false, reason: 'The tests are red.' }, { ok: true }];
    const spec = { completion: { verify: () => verdicts.shift(), maxAttempts: 2 } };
    const { runWith } = await copied([reply.text('One.'), reply.text('Two.')], { spec });
    await expect(runWith({ completion: undefined })).rejects.toThrow(/Two\./);
    const once = await copied([reply.text('One.')], { spec: { completion: { verify: yes, maxAttempts: 1 } } });
    await expect(once.runWith({ completion: undefined })).rejects.toThrow(/never asked for this verdict/);
  });

  it.each([
    ['failed model calls', [reply.httpError(429, 'Busy'), reply.networkError(), reply.text('Late.')], {}, 'done'],
    ['a model that refuses', [reply.httpError(401, 'No key')], {}, 'error'],
    [
      'a fallback',
      [reply.httpError(503, 'Down'), reply.text('Hi.')],
      { retries: 0, fallbacks: [{ model: 'b' }] },
      'done',
    ],
    ['an empty reply', [callEach('look'), reply.text(''), reply.text('Seen.')], {}, 'done'],
    ['broken calls', [reply.call('pay', '{"sum":'), pay('x'), callEach('no such'), reply.text('No.')], {}, 'done'],
    ['a cut-off reply', [reply.cutOff(pay(1)), reply.cutOff('Half')], {}, 'incomplete'],
    ['a filtered reply', [reply.filtered()], {}, 'incomplete'],
    ['spent turns', [pay(1), pay(2)], { maxTurns: 2 }, 'incomplete'],
    ['a store', [pay(1), callEach('wire'), reply.text('Sent.')], { store: memoryStore(), waitFor: yes }, 'done'],
    ['a hook that fails', [pay(1)], { hooks: { afterTool: throwing(new Error('full')) } }, 'error'],
  ])('replays %s', async (_, script, options, status) => {
    expect((await copied(script, { options })).source).toContain(`status, "${status}"`);
  });

  it('replays the tokens that a budget counts', async () => {
    const script = [reply.call('look', {}, { usage: { promptTokens: 90, completionTokens: 20 } })];
    const { runWith } = await copied(script, { spec: { budget: { maxTokens: 100 } } });
    await expect(runWith({ budget: {} })).rejects.toThrow(/incomplete/);
  });

  it.each([
    ['', undefined],
    [' that is saved', memoryStore()],
  ])('steers a run%s during a model call and during a tool', async (_, store) => {
    let steer;
    const script = [() => (steer('Wait.'), pay(1)), () => callEach('look'), () => reply.text('Stopped.')];
    const { source } = await copied((_, at) => script[at](), {
      options: { store },
      tools: { look: () => (steer(`Stop. ${'x'.repeat(900)}`), 'seen') },
      act: ({ loop }) => ((steer = (text) => loop.steer(text)), loop.run('Go.')),
    });
    expect(source).toContain('run.ran, [{ id: "call_1_0", name: "look" }]');
    expect(source).toContain('x'.repeat(900));
  });

  it.each([
    ['a tool', [callEach('look', 'pay')]],
    ['a model call', [callEach('look'), reply.stall()]],
  ])('cancels a run during %s, and ends one there that was still under way', async (_, script) => {
    const actOf =
      (isCancelled) =>
      async ({ loop, events }) => {
        const stop = new AbortController();
        const running = loop.run('Go.', { signal: stop.signal });
        await expect
          .poll(() => events.some(({ event }) => event?.type === 'toolResult'), { timeout: 30_000 })
          .toBe(true);
        const { length } = events;
        stop.abort();
        await running;
        if (!isCancelled) events.length = length;
      };
    expect((await copied(script, { tools: { pay: never }, act: actOf(true) })).source).toContain('cause, "cancelled"');
    expect((await copied(script, { tools: { pay: never }, act: actOf(false) })).source).toContain('had not ended');
  });

  it('replays a deadline and an expiry without waiting for them', async () => {
    expect((await copied([reply.stall()], { options: { timeoutMs: 300 } })).source).toContain('cause, "timeout"');
    const tools = { look: () => pending({ kind: 'login', prompt: 'Sign in.', expiresAt: Date.now() + 20 }) };
    const { source } = await copied([callEach('look'), reply.text('Late.')], { tools, options: { waitFor: never } });
    expect(source).toContain('Inexact: A request that expired');
  });

  it('ends a job when it ended', async () => {
    const built = deferred();
    const script = [callEach('look'), reply.text('Building.'), reply.text('Built.')];
    const { source } = await copied(script, {
      tools: { look: (_, { background }) => (background('build', () => built.promise), 'started') },
      async act({ loop }) {
        for await (const { state } of loop.stream('Go.'))
          if (state === 'running.awaitingJobs') built.resolve('3 files');
      },
    });
    expect(source).toMatch(/jobs: \["build"\].*3 files/s);
  });

  it("gives a team member's result, and can copy the member's own run", async () => {
    const payer = agent('payer', { guardrails: [noLargeSums] });
    const script = [
      reply.call('task', { agent: 'payer', prompt: 'Pay.' }),
      pay(900),
      callEach('wire'),
      reply.text('Wired.'),
      reply.text('It is done.'),
    ];
    const { source, result } = await copied(script, {
      spec: { team: [payer] },
      options: { waitFor: yes },
      act: async ({ clerk, options, events }) => (await clerk.run('Go.', options), { events, ...options }),
    });
    expect(source).toMatch(/Inexact: Each team member.*output: "Wired\."/s);
    const { events, toolkit } = result;
    const own = testOf(events, events.find(({ name, parentId }) => name === 'loop' && parentId).sessionId);
    await runTest(own, { agent: payer, toolkit });
    await expect(runTest(own, { agent: agent('payer'), toolkit })).rejects.toThrow(/noLargeSums/);
  });

  it("replays a thread's later run, whose rule knows of the earlier one, and a run with a history", async () => {
    const script = [callEach('look'), reply.text('Seen.'), pay(1), reply.text('Paid.')];
    const spec = { rules: [rule.requires('pay', { after: 'look' })] };
    const inThread = async ({ clerk, options }) => {
      const thread = clerk.thread('t', { ...options, store: memoryStore() });
      for (const prompt of ['Look.', 'Pay.']) await thread.send(prompt);
    };
    const withHistory = async ({ loop }) => loop.run('Pay.', { history: (await loop.run('Look.')).result.messages });
    expect((await copied(script, { spec, act: inThread, pick: 1 })).source).toMatch(/earlier:.*run\.denied, \[\]/s);
    expect((await copied(script, { spec, act: withHistory, pick: 1 })).source).toMatch(/history:.*by: /s);
  });

  it('replays a message that a paused thread got instead of an answer', async () => {
    const { source } = await copied([callEach('wire'), reply.text('Dropped.')], {
      async act({ clerk, options }) {
        const thread = clerk.thread('a', { ...options, store: memoryStore() });
        await thread.send('Wire it.');
        await thread.send('No, wait.');
      },
    });
    expect(source).toContain('outcome.text, "Dropped."');
  });

  it('replays a run that was compacted, with no summary', async () => {
    const overflow = reply.httpError(400, "This model's maximum context length is 3000 tokens.", {
      code: 'context_length_exceeded',
    });
    const script = [callEach('look'), callEach('look'), callEach('look'), overflow, reply.text('Seen.')];
    const options = { compaction: { summarize: () => 'It looked.' } };
    const { source } = await copied(script, { options, tools: { look: () => 'word '.repeat(900) } });
    expect(source).toMatch(/Inexact: The run was compacted.*status, "done"/s);
  });

  it('keeps text as text', async () => {
    const text = '"`${globalThis.isCode = true}`*/\'\\\n// </script>\u2028\u202e\nimport x;\n';
    const args = JSON.parse(`{ "__proto__": { "sum": 900 }, ${JSON.stringify(text)}: 1 }`);
    const script = [reply.calls([{ name: 'pay', args, id: text }], { text }), reply.text(text)];
    const { source } = await copied(script, { tools: { pay: () => text }, act: ({ loop }) => loop.run(text) });
    expect([globalThis.isCode, /[\u2028\u202e]/.test(source)]).toEqual([undefined, false]);
    expect(source).toContain('["__proto__"]');
  });

  it.each([
    [{ redact: (text) => text.replaceAll('secret', '***') }, /Inexact: The run was recorded with `redact`/],
    [{ maxTextChars: 200 }, /Inexact: The recording cut/],
  ])('says when it is inexact: %#', async (capture, note) => {
    const { source } = await copied([callEach('look'), reply.text('Seen.')], {
      capture,
      tools: { look: () => `secret ${'x'.repeat(300)}` },
    });
    expect(source).toMatch(note);
  });

  it('can be made of a recording of version 1', async () => {
    const { events } = readRecording(readFileSync('test/fixtures/recordings/v1-team.jsonl', 'utf8'));
    const tools = [tool('pay', never, { needsApproval: true }), tool('build', never)];
    const lead = agent('lead', { team: [agent('helper')], uses: { tools } });
    await runTest(testOf(events, events[0].sessionId), { agent: lead });
  });
});

it('replayRun names a cue that the run never came to', async () => {
  const model = scriptedModel([reply.text('Hi.')]);
  const cues = [{ type: 'answer', to: 'call_0_0', ok: true }];
  const run = await replayRun({ agent: agent('greeter') }, { model, prompt: 'Hi.', cues });
  expect(run.assertDone).toThrow(/never came to this cue.*call_0_0/);
});

it('replayRun says where a run waits for a cue that it lacks', async () => {
  const model = scriptedModel([reply.call('build', {}, { id: 'a' }), reply.text('Building.')]);
  const builder = agent('builder', { uses: { tools: [tool('build', never)] } });
  const recorded = { model, prompt: 'Build.', results: [{ id: 'a', output: 'started', jobs: ['build'] }] };
  await expect(replayRun({ agent: builder }, recorded)).rejects.toThrow('waits in running.awaitingJobs');
});

describe("replayRun checks the subject's", () => {
  const clerk = agent('clerk', { uses: { tools: [tool('look', never), tool('pay', never)] } });
  const paying = (more = {}) => ({ model: scriptedModel([pay(1), reply.text('Paid.')]), prompt: 'Pay.', ...more });
  const claims = [rule.requires('pay', { after: 'look' })];

  it('invariants', async () => {
    const invariants = [() => 'it is wrong'];
    await expect(replayRun({ agent: clerk, invariants }, paying())).rejects.toThrow('it is wrong');
  });

  it('claims, which hear what was said before', async () => {
    await expect(replayRun({ agent: clerk, claims }, paying())).rejects.toThrow('pay requires look is broken');
    const earlier = [
      { role: 'user', content: 'Look.' },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'a', type: 'function', function: { name: 'look', arguments: '{}' } }],
      },
      { role: 'tool', tool_call_id: 'a', content: 'seen' },
    ];
    await replayRun({ agent: clerk, claims }, paying({ earlier }));
    const neverAfter = [rule.never('pay', { after: 'look' })];
    await expect(replayRun({ agent: clerk, claims: neverAfter }, paying({ history: earlier }))).rejects.toThrow(
      'is broken',
    );
  });
});
