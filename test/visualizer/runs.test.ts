import { readFileSync } from 'node:fs';
import { agent, createToolkit, memoryStore, rule } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, fromPromise, toPromise } from 'xstate';
import { messagesOf } from '../../src/inspect/model-calls.js';
import { readRecording } from '../../src/inspect/recording.js';
import { translator } from '../../src/inspect/translate.js';
import { lookOf } from '../../visualizer/model/look.js';
import { Workspace } from '../../visualizer/model/workspace.js';
import { duration } from '../../visualizer/panels/format.js';
import { callAdd, callEach, deferred, never, setUp, tool } from '../support/loop.js';

const pay = tool('pay', () => 'paid', { needsApproval: true });
const yes = ({ requests }) => ({ answers: requests.map(({ id }) => ({ id, ok: true })) });

/** The page's model, and a way to feed it as another process would. */
function watching(options = {}) {
  const workspace = new Workspace();
  const send = (event) => workspace.add([JSON.parse(JSON.stringify(event))]);
  const observer = () => translator(send, { maxTextChars: 100_000, ...options });
  const listed = () => workspace.list().map((run) => `${run.name} ${run.status}`);
  return { workspace, observer, inspect: observer(), listed };
}

const rowsOf = (run) =>
  run.timeline.spans.map((span) => {
    const { tone, note } = lookOf(span, run, run.steps.length - 1, 0);
    return `${span.label} ${tone}: ${note}`;
  });

async function team(script, inspect, tools = [pay]) {
  const { options } = scriptedModel([reply.call('task', { agent: 'helper', prompt: 'Pay.' }), ...script]);
  const lead = agent('lead', { team: [agent('helper')] });
  const all = { ...options, inspect, toolkit: await createToolkit({ extraTools: tools }) };
  return {
    run: (prompt, more) => lead.run(prompt, { ...all, ...more }),
    resume: (from, more) => lead.resume(from, { ...all, ...more }),
  };
}

describe('one entry for a run', () => {
  it.each([
    ['nothing', {}],
    ['everything', { redact: () => '***' }],
  ])('joins a run over its pauses, with its rule, and keeps another apart, when %s is redacted', async (_, options) => {
    const { workspace, inspect } = watching(options);
    const config = { tools: [pay], spec: { rules: [rule.atMost('pay', 5)] }, options: { inspect } };
    const { loop } = await setUp([callEach('pay'), callEach('pay'), reply.text('ok')], config);
    let outcome = await loop.run('go');
    await (await setUp([callEach('pay')], config)).loop.run('other');
    while (outcome.status === 'pending') outcome = await loop.resume(outcome.checkpoint, yes(outcome));

    const [run, other] = workspace.list();
    expect(workspace.list().map(({ status, actors }) => [status, actors.length])).toEqual([
      ['done', 3],
      ['pending', 1],
    ]);
    expect(run.messages.map(({ message }) => message.role)).toEqual(outcome.result.messages.map(({ role }) => role));
    expect([run.rules.length, run.timeline.spans.map(({ kind }) => kind)]).toEqual([
      1,
      ['model', 'tool', 'model', 'tool', 'model', 'verdict'],
    ]);

    const exported = new Workspace();
    exported.add(workspace.eventsOf(run));
    expect(exported.list().map(rowsOf)).toEqual([rowsOf(run)]);
    expect(workspace.eventsOf(run)).not.toContain(workspace.eventsOf(other)[0]);
  });

  it('joins a member over three approvals, and times its call from the first start', async () => {
    const { workspace, inspect, listed } = watching();
    const pays = [1, 2, 3].map(() => callEach('pay'));
    const loop = await team([...pays, reply.text('Paid.'), reply.text('ok')], inspect);
    let outcome = await loop.run('go');
    expect(listed()).toEqual(['lead pending', 'helper pending']);
    while (outcome.status === 'pending') outcome = await loop.resume(outcome.checkpoint, yes(outcome));
    expect(listed()).toEqual(['lead done', 'helper done']);
    const [lead, helper] = workspace.list();
    const { startedAt, ms } = lead.timeline.spans.find(({ label }) => label === 'task helper');
    expect(startedAt).toBeLessThanOrEqual(helper.steps[0].at);
    expect(startedAt + ms).toBeGreaterThanOrEqual(helper.steps.at(-1).at);
  });

  it('joins a run that another process takes over, and shows the call that was cut off', async () => {
    const { workspace, observer, listed } = watching();
    const [store, started, late] = [memoryStore(), deferred(), deferred()];
    const tools = [tool('slow', () => (started.resolve(), late.promise))];
    const first = (await setUp([callEach('slow')], { tools, options: { store, inspect: observer() } })).loop;
    const lost = first.run('go', { runId: 'one' });
    await started.promise;
    await (await setUp([reply.text('ok')], { tools, options: { store, inspect: observer() } })).loop.resume('one');
    late.resolve('late');
    await lost;
    expect(listed()).toEqual(['worker done']);
    expect(rowsOf(workspace.list()[0])[1]).toMatch(/^slow bad: .*interrupted/i);
    expect(rowsOf(workspace.list()[0])[2]).toBe('resumed good: Went on from running.callingTools');
  });

  it('takes back what a stop gave the unfinished calls, once the run is retried', async () => {
    const { workspace, inspect } = watching();
    const cancel = new AbortController();
    const read = tool('read', () => (cancel.signal.aborted ? 'text' : (cancel.abort(), never())), { idempotent: true });
    const options = { inspect, store: memoryStore() };
    const { loop } = await setUp([callEach('read', 'pay'), reply.text('ok')], { tools: [read, pay], options });
    const { runId } = await loop.run('go', { signal: cancel.signal });
    const paused = await loop.resume(runId, { retry: true });
    const [run] = workspace.list();
    expect(rowsOf(run).slice(1)).toEqual([
      'read good: text',
      'pay waiting: waiting for an answer',
      'resumed good: Went on from incomplete',
    ]);

    const { result } = await loop.resume(runId, yes(paused));
    expect(run.messages.map(({ message }) => message.content)).toEqual(result.messages.map(({ content }) => content));
  });

  it('keeps apart two runs that share an id, and a second resume of one checkpoint', async () => {
    const { inspect, listed } = watching();
    const script = [callEach('pay'), callEach('pay'), reply.text('ok'), reply.text('again')];
    const { loop } = await setUp(script, { tools: [pay], options: { inspect } });
    await loop.run('go', { runId: 'same' });
    const paused = await loop.run('go', { runId: 'same' });
    await loop.resume(paused.checkpoint, yes(paused));
    await loop.resume(paused.checkpoint, yes(paused));
    expect(listed()).toEqual(['worker pending', 'worker done', 'worker done']);
  });

  it('marks a fork, over its pauses, and not its original', async () => {
    const { workspace, inspect } = watching();
    const script = [callEach('pay'), callEach('pay'), reply.text('ok')];
    const { loop } = await setUp(script, { tools: [pay], options: { inspect } });
    const fork = await loop.fork((await loop.run('go')).checkpoint, { turn: 0 });
    await loop.resume(fork.checkpoint, yes(fork));
    expect(workspace.list().map(({ status, isFork }) => [status, isFork])).toEqual([
      ['pending', undefined],
      ['done', true],
    ]);
  });

  it("groups a thread's runs, each under its own prompt", async () => {
    const { workspace, inspect } = watching();
    const options = { ...scriptedModel(() => reply.text('ok')).options, inspect, store: memoryStore() };
    const [a, b] = ['a', 'b'].map((id) => agent('support').thread(id, options));
    for (const [thread, prompt] of [
      [a, 'one'],
      [b, 'two'],
      [a, 'three'],
    ])
      await thread.send(prompt);
    expect(workspace.list().map(({ threadId, prompt }) => `${threadId} ${prompt}`)).toEqual([
      'a one',
      'a three',
      'b two',
    ]);
  });
});

describe('endings', () => {
  it('ends a paused member with its lead', async () => {
    const { inspect, listed } = watching();
    const loop = await team([callEach('pay')], inspect);
    const { checkpoint } = await loop.run('go');
    await loop.resume(checkpoint, { signal: AbortSignal.abort() });
    expect(listed()).toEqual(['lead incomplete', 'helper stopped']);
  });

  it('ends a working member, its call and a job when the run is cancelled, and calls none a failure', async () => {
    const { workspace, inspect } = watching();
    const cancel = new AbortController();
    const tools = [
      tool('start', (_, { background }) => (background('build', () => new Promise(() => {})), 'started')),
      tool('hang', () => (cancel.abort(), new Promise(() => {}))),
    ];
    await (await team([callEach('start'), callEach('hang')], inspect, tools)).run('go', { signal: cancel.signal });
    await expect.poll(() => workspace.list().filter(({ isActive }) => isActive)).toEqual([]);
    const tones = workspace.list().map((run) => rowsOf(run).map((row) => row.split(':')[0]));
    expect(tones).toEqual([
      ['model good', 'task helper stopped'],
      ['model good', 'start good', 'job build stopped', 'model good', 'hang stopped'],
    ]);
  });

  it('calls it no failure when a message withdraws a call that an answer had changed', async () => {
    const { workspace, inspect } = watching();
    const { machine } = await setUp([callEach('pay'), reply.text('ok')], { tools: [pay] });
    const actor = createActor(machine(), { input: { prompt: 'go' }, inspect });
    actor.on('loop.pending', ({ requests }) => {
      actor.send({ type: 'answer', answer: { id: requests[0].id, ok: true, args: { sum: 1 } } });
      actor.send({ type: 'message', prompt: 'Stop.' });
    });
    await toPromise(actor.start());
    expect(rowsOf(workspace.list()[0])).toContainEqual(expect.stringMatching(/^pay.* stopped: The call was not run/));
  });

  it.each([
    ['no verifier', {}, 'unchecked: Not checked'],
    ['a verifier', { completion: { verify: () => ({ ok: true }), maxAttempts: 1 } }, 'good: passed'],
    ['an output schema', { output: { type: 'number' } }, 'good: passed'],
  ])('says what a pass means with %s', async (_, spec, verdict) => {
    const { workspace, inspect } = watching();
    await (await setUp([reply.text('3')], { spec, options: { inspect } })).loop.run('go');
    expect(rowsOf(workspace.list()[0]).at(-1)).toBe(`verify ${verdict}`);
  });

  it('takes a provided verifier for a check', async () => {
    const { workspace, inspect } = watching();
    const actors = { verify: fromPromise(async () => ({ ok: true })) };
    const machine = (await setUp([reply.text('3')])).machine().provide({ actors });
    await toPromise(createActor(machine, { input: { prompt: 'go' }, inspect }).start());
    expect(rowsOf(workspace.list()[0]).at(-1)).toBe('verify good: passed');
  });

  it('claims no check for a recording of version 1 that may have had none', () => {
    const workspace = new Workspace();
    workspace.add(readRecording(readFileSync('test/fixtures/recordings/v1-team.jsonl', 'utf8')).events);
    expect(rowsOf(workspace.list()[0]).at(-1)).toBe('verify unchecked: passed, or not checked');
  });
});

describe('what the model saw', () => {
  const bulky = tool('read', ({ n }) => `${n} `.repeat(400));
  const reads = (count) => Array.from({ length: count }, (_, n) => reply.call('read', { n }));

  it.each([
    ['a plain run', {}],
    ['compaction', { compaction: { windowTokens: 1500, summarize: false } }],
    ['summaries', { compaction: { windowTokens: 700, summarize: () => 'What happened.' } }],
    [
      'a hook that rewrites the first message',
      {
        hooks: {
          beforeLLM: ({ messages, turn }) => ({
            messages: [{ role: 'system', content: `Turn ${turn}.` }, ...messages],
          }),
        },
      },
    ],
  ])('is what the server got at every turn, with %s', async (name, options) => {
    const { workspace, inspect } = watching();
    const script = [...reads(9), callEach('pay'), ...reads(9), reply.text('ok')];
    const { loop, model } = await setUp(script, {
      tools: [bulky, pay],
      options: { ...options, inspect, maxTurns: 30 },
    });
    const paused = await loop.run('go');
    expect((await loop.resume(paused.checkpoint, yes(paused))).status).toBe('done');

    const [{ timeline, messages }] = workspace.list();
    const transcript = messages.map(({ message }) => message);
    const { modelCalls, spans } = timeline;
    const gist = ({ role, content }) => [role, content || ''];
    const seen = spans
      .filter(({ kind }) => kind === 'model')
      .map(({ request }) =>
        messagesOf(modelCalls.slice(0, request + 1), transcript).map(({ message }) => gist(message)),
      );
    expect(seen).toEqual(model.requests.map(({ body }) => body.messages.map(gist)));
    expect(spans.some(({ kind }) => kind === 'compaction')).toBe('compaction' in options);
    // No message of the transcript travels a second time.
    expect(JSON.stringify(modelCalls), name).not.toContain('3 '.repeat(400));
  });

  it('is redacted', async () => {
    const { workspace, inspect } = watching({ redact: (text) => text.replaceAll('secret', '***') });
    const hooks = { beforeLLM: () => ({ messages: [{ role: 'user', content: 'a secret' }] }) };
    const tools = [tool('look', () => '', { description: 'Finds a secret.' })];
    await (await setUp([reply.text('ok')], { tools, options: { hooks, inspect } })).loop.run('go');
    const sent = JSON.stringify(workspace.list()[0].timeline.modelCalls);
    expect([sent.includes('secret'), sent.match(/a \*\*\*/g).length]).toEqual([false, 2]);
  });
});

describe('the timeline', () => {
  it('puts a failure, a fallback and the usage on the model call that had it', async () => {
    const { workspace, inspect } = watching();
    const usage = { prompt_tokens: 900, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 800 } };
    const said = (message, more) => reply.raw(() => Response.json({ choices: [{ message }], ...more }));
    const tool_calls = [{ id: 'a', type: 'function', function: { name: 'add', arguments: '{"a":1,"b":2}' } }];
    const script = [reply.httpError(503, 'busy'), said({ tool_calls }, { usage }), said({ content: '3' })];
    const options = {
      inspect,
      retries: 0,
      stream: false,
      fallbacks: [{ model: 'spare' }],
      prices: { scripted: { input: 9, output: 9 }, spare: { input: 1, output: 1 } },
    };
    await (await setUp(script, { options })).loop.run('go');
    expect(rowsOf(workspace.list()[0]).filter((row) => row.startsWith('model'))).toEqual([
      expect.stringMatching(/^model bad: .*busy.*falls back to spare$/),
      'model good: 1,000 tokens · 800 cached · cost 0.001',
      'model good: tokens unknown',
    ]);
  });

  it('does not take a call that a message withdrew for a failure', async () => {
    const { workspace, inspect } = watching();
    const { options } = scriptedModel([callEach('pay'), reply.text('ok')]);
    const thread = agent('clerk', { uses: { tools: [pay] } }).thread('a', {
      ...options,
      inspect,
      store: memoryStore(),
    });
    await thread.send('Pay.');
    await thread.send('No, wait.');
    expect(rowsOf(workspace.list()[0])[1]).toMatch(/^pay stopped: The call was not run/);
  });

  it('has a row with its arguments for each call of a large reply', async () => {
    const { workspace, inspect } = watching();
    const calls = Array.from({ length: 120 }, (_, a) => ({ name: 'add', args: { a, b: 1 } }));
    await (await setUp([reply.calls(calls), callAdd(1, 1), reply.text('ok')], { options: { inspect } })).loop.run('go');
    const [turn] = workspace.list()[0].timeline.turns;
    expect(turn.spans.slice(1).map(({ args, output }) => [args, output])).toEqual(
      calls.map(({ args }) => [args, String(args.a + 1)]),
    );
  });

  it.each([
    [999.6, '1.0 s'],
    [59_990, '1 min'],
    [150_000, '2 min 30 s'],
    [3_599_900, '1 h'],
    [5_430_000, '1 h 30 min'],
  ])('shows %d ms as %s', (ms, shown) => expect(duration(ms)).toBe(shown));
});
