import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { agent, memoryStore, pending } from 'loopchart';
import { recordTo } from 'loopchart/node';
import { assertInvariants, formatTrace, readTraces, reply, scriptedModel, traceRecorder } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, fromPromise, toPromise, waitFor } from 'xstate';
import { callAdd, callEach, never, setUp, tool } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';

const recording = await readFile(new URL('../fixtures/recordings/v1.jsonl', import.meta.url), 'utf8');
const deploy = tool('deploy', () => 'live', { needsApproval: true });
const typesOf = ({ steps }) => steps.map(({ type }) => type).filter((type) => type !== 'state');

async function recorded(script, config = {}) {
  const recorder = traceRecorder();
  const parts = await setUp(script, { ...config, options: { ...config.options, inspect: recorder.inspect } });
  return { ...parts, ...recorder };
}

/** A real run: a denial, an approval over a resume, a failed attempt, and a pass at the second. */
async function eventfulTrace() {
  const verdicts = [false, true];
  const { loop, traces } = await recorded([callAdd(13), callEach('deploy'), reply.text('a'), reply.text('b')], {
    tools: [deploy],
    spec: {
      guardrails: [({ args }) => (args.a === 13 ? 'unlucky' : 'allow')],
      completion: { verify: () => ({ ok: verdicts.shift() }), maxAttempts: 2 },
    },
  });
  const { checkpoint, requests } = await loop.run('go');
  await loop.resume(checkpoint, { answers: [{ id: requests[0].id, ok: true }] });
  expect(traces()).toHaveLength(1);
  return traces()[0];
}

describe('traces', () => {
  it('tells a run in order, across a resume', async () => {
    const trace = await eventfulTrace();
    expect(typesOf(trace).join(' ')).toBe(
      'start request reply call denial toolResult request reply call needsApproval ask ending ' +
        'resume ask answer needsApproval toolStart toolResult request reply verdict request reply verdict ending',
    );
    assertInvariants([trace]);
  });

  it('does not say that a denied call needs approval', async () => {
    const calls = [{ name: 'deploy', args: { env: 'prod' } }, { name: 'deploy' }];
    const spec = { guardrails: [({ args }) => (args.env ? 'not there' : 'allow')] };
    const { loop, traces } = await recorded([reply.calls(calls)], { tools: [deploy], spec });
    await loop.run('go');
    expect(traces()[0].steps.filter(({ type }) => type === 'needsApproval')).toMatchObject([{ id: 'call_0_1' }]);
  });

  it("does not take a provided actor's result for a suspension, whatever further fields it has", async () => {
    const { machine, inspect, traces } = await recorded([callAdd(), reply.text('3')]);
    const actors = { runTool: fromPromise(async () => ({ output: '3', isError: false, pending: 2 })) };
    await toPromise(createActor(machine().provide({ actors }), { input: { prompt: 'go' }, inspect }).start());
    expect(typesOf(traces()[0]).filter((type) => type.startsWith('tool'))).toEqual(['toolStart', 'toolResult']);
  });

  it('keeps concurrent runs apart', async () => {
    const { machine, inspect, traces } = await recorded(({ body }) =>
      body.messages.length === 1 ? callAdd() : reply.text('3'),
    );
    const run = (runId) => toPromise(createActor(machine(), { input: { prompt: 'go', runId }, inspect }).start());
    await Promise.all([run('a'), run('b')]);
    expect(traces().map(({ runId }) => runId)).toEqual(['a', 'b']);
    for (const trace of traces()) expect(typesOf(trace).filter((type) => type === 'toolStart')).toHaveLength(1);
    assertInvariants(traces());
  });

  it('accepts a recording that begins at a resume, and a finished run that is resumed again', async () => {
    const options = { store: memoryStore() };
    const first = await setUp([callEach('deploy')], { tools: [deploy], options });
    const { runId, requests } = await first.loop.run('go');
    const { loop, traces } = await recorded([reply.text('ok')], { tools: [deploy], options });
    await loop.resume(runId, { answers: [{ id: requests[0].id, ok: true }] });
    await loop.resume(runId);
    expect(typesOf(traces()[0]).slice(-3)).toEqual(['ending', 'resume', 'ending']);
    assertInvariants(traces());
  });

  it('accepts a run that is told to go on after it has stopped', async () => {
    const { loop, traces } = await recorded([reply.httpError(400, 'no'), reply.text('ok')], {
      options: { store: memoryStore() },
    });
    const { runId } = await loop.run('go');
    expect(await loop.resume(runId, { retry: true })).toMatchObject({ status: 'done' });
    assertInvariants(traces());
  });

  it('sees the result that a retry gives a call which a cancel interrupted', async () => {
    const cancel = new AbortController();
    const tools = [tool('pay', () => (cancel.abort(), never()))];
    const { loop, traces } = await recorded([callEach('pay'), reply.text('ok')], {
      tools,
      options: { store: memoryStore() },
    });
    const { runId } = await loop.run('go', { signal: cancel.signal });
    await loop.resume(runId, { retry: true });
    const results = traces()[0].steps.filter(({ type }) => type === 'toolResult');
    expect(results.at(-1).output).toContain('Check before you repeat it.');
    assertInvariants(traces());
  });

  it.each([true, false])('gives a team member its own trace, when its approval is %s', async (ok) => {
    const { inspect, traces } = traceRecorder();
    const model = scriptedModel([
      reply.call('task', { agent: 'ops', prompt: 'go' }),
      callEach('deploy'),
      reply.text('a'),
      reply.text('b'),
    ]);
    const team = [agent('ops', { does: 'deploys', uses: { tools: [deploy] } })];
    const outcome = await agent('lead', { team, waitFor: () => ({ ok }) }).run('go', { ...model.options, inspect });
    expect(outcome.status).toBe('done');
    expect(traces().map((trace) => [trace.agent, typesOf(trace).includes('toolStart')])).toEqual([
      ['lead', true],
      ['ops', ok],
    ]);
    expect(typesOf(traces()[0]).filter((type) => type === 'memberSpent')).toHaveLength(2);
    assertInvariants(traces());
  });

  it('sees a tool start that the chart does not admit to', async () => {
    const { machine, inspect, traces } = await recorded([callEach('deploy'), reply.text('ok')], { tools: [deploy] });
    const faulty = machine().provide({ guards: { needsApproval: () => false } });
    await toPromise(createActor(faulty, { input: { prompt: 'go' }, inspect }).start());
    expect(() => assertInvariants(traces())).toThrow('deploy (call_0_0) started without the approval that it needs');
  });

  it('gives whole arguments and results, however long', async () => {
    const args = { command: `${'x'.repeat(20_000)} && rm -r .`, paths: Array.from({ length: 300 }, String) };
    const tools = [tool('bash', ({ command }) => command)];
    const { loop, traces } = await recorded([reply.call('bash', args), reply.text(args.command)], { tools });
    await loop.run('go');
    const [trace] = traces();
    expect(trace.steps.find(({ type }) => type === 'toolStart').args).toEqual(args);
    expect(trace.steps.find(({ type }) => type === 'toolResult').output).toBe(args.command);
    expect(trace.steps.findLast(({ type }) => type === 'reply').text).toBe(args.command);
    expect(formatTrace(trace).length).toBeLessThan(5000);
  });

  const rows = Array.from({ length: 90 }, () => Array.from({ length: 90 }, () => 0));
  describe.each([
    ['long ids', ['a', 'b'].map((start) => ({ name: 'deploy', id: start.repeat(5000) }))],
    ['long texts', Array(8).fill({ name: 'deploy', args: { text: 'x'.repeat(5000) } })],
    ['many values', Array(3).fill({ name: 'deploy', args: { rows } })],
    ['many calls', Array(120).fill({ name: 'deploy' })],
  ])('with %s', (_, calls) => {
    it('accepts a lawful run', async () => {
      const { loop, traces } = await recorded([reply.calls(calls), reply.text('a')], { tools: [deploy] });
      const { checkpoint, requests } = await loop.run('go');
      await loop.resume(checkpoint, { answers: requests.map(({ id }) => ({ id, ok: true })) });
      expect(traces()[0].steps.filter(({ type }) => type === 'toolStart')).toHaveLength(calls.length);
      assertInvariants(traces());
    });

    it('sees that the last call was not approved', async () => {
      const { machine, inspect, traces } = await recorded([reply.calls(calls)], { tools: [deploy] });
      const needsApproval = ({ context }) => context.calls.slice(0, -1).some(({ stage }) => stage === 'valid');
      const actor = createActor(machine().provide({ guards: { needsApproval } }), { input: { prompt: 'go' }, inspect });
      await waitFor(actor.start(), (snapshot) => snapshot.matches('pending'));
      expect(() => assertInvariants(traces())).toThrow('started without the approval that it needs');
    });
  });

  it('sees a sign-off that was not granted, however long the id of the run is', async () => {
    const completion = { verify: () => pending({ kind: 'review', prompt: 'Good?' }), maxAttempts: 1 };
    const { loop, traces } = await recorded([reply.text('a')], { spec: { completion } });
    await loop.run('go', { runId: 'r'.repeat(300) });
    const [trace] = traces();
    const steps = [...trace.steps, { type: 'verdict', ok: true }, { type: 'ending', status: 'done' }] as const;
    expect(() => assertInvariants([{ ...trace, steps: [...steps] }])).toThrow('its sign-off was not granted');
  });

  it('reads a recording, and one that a crash cut short', () => {
    const [trace] = readTraces(recording);
    expect(trace.steps.at(-1)).toEqual({ type: 'ending', status: 'done' });
    assertInvariants([trace]);
    assertInvariants(readTraces(recording.slice(0, recording.length / 2)));
  });

  it('reads a recording of version 1 with a member, an approval and a job', async () => {
    const traces = readTraces(await readFile(new URL('../fixtures/recordings/v1-team.jsonl', import.meta.url), 'utf8'));
    expect(traces.map(({ agent }) => agent)).toEqual(['lead', 'helper']);
    expect(typesOf(traces[0])).toEqual(expect.arrayContaining(['requestFailed', 'memberSpent', 'ask', 'answer']));
    assertInvariants(traces);
  });

  it('accepts a recording in which the arguments of approved calls were cut', async () => {
    const path = join(tempFolder(), 'run.jsonl');
    const { inspect, close } = recordTo(path);
    const script = [reply.calls(Array(3).fill({ name: 'deploy', args: { rows } })), reply.text('a')];
    const options = { inspect, waitFor: ({ id }) => ({ id, ok: true }) };
    await (await setUp(script, { tools: [deploy], options })).loop.run('go');
    close();
    const traces = readTraces(await readFile(path, 'utf8'));
    expect(typesOf(traces[0]).filter((type) => type === 'toolStart')).toHaveLength(3);
    assertInvariants(traces);
  });

  it('prints one line a step, whatever a tool wrote', () => {
    const steps = [{ type: 'toolResult', id: 'a', name: 'b', output: 'x\n  2. verdict ok=true', isError: false }];
    expect(formatTrace({ steps }).split('\n')).toHaveLength(1);
  });
});

describe('built-in invariants', () => {
  const change = (type, fields) => (steps) => steps.map((step) => (step.type === type ? { ...step, ...fields } : step));
  const drop = (type) => (steps) => steps.filter((step) => step.type !== type);
  const after = (type, added) => (steps) =>
    steps.flatMap((step) => (step.type === type ? [step, added ?? step] : step));
  const budget = (limits) => change('resume', { budget: { maxAttempts: 2, maxTurns: 10, ...limits } });
  const request = { type: 'request', turn: 9 };

  it.each([
    ['noForbiddenCallRuns', 'had denied it', after('denial', { type: 'toolStart', id: 'call_0_0', name: 'add' })],
    ['noForbiddenCallRuns', 'without the approval', drop('answer')],
    ['noForbiddenCallRuns', 'without the approval', change('answer', { ok: false })],
    ['noForbiddenCallRuns', 'had not been granted', (steps) => drop('needsApproval')(drop('answer')(steps))],
    ['doneOnlyAfterPassing', 'no passing verdict', change('verdict', { ok: false })],
    ['doneOnlyAfterPassing', 'no passing verdict', after('verdict', request)],
    ['nothingStartsOverBudget', 'maxAttempts is 1', budget({ maxAttempts: 1 })],
    ['nothingStartsOverBudget', 'maxTurns (2)', budget({ maxTurns: 2 })],
    ['nothingStartsOverBudget', 'maxTokens (6)', budget({ maxTokens: 6 })],
    ['nothingStartsOverBudget', 'maxToolCalls (0)', budget({ maxToolCalls: 0 })],
    ['nothingStartsOverBudget', 'a request started after the deadline', after('denial', { type: 'deadline' })],
    ['nothingStartsOverBudget', 'deploy started after the deadline', after('answer', { type: 'deadline' })],
    ['everyStopSaysWhy', 'without both', change('ending', { stoppedBy: undefined })],
    ['everyStopSaysWhy', 'gave no outcome', (steps) => [...steps.slice(0, 4), { type: 'state', state: 'error' }]],
    ['everyCallHasOneResult', 'had no result', drop('toolResult')],
    ['everyCallHasOneResult', 'a second result', after('toolResult')],
    ['nothingAfterTheEnd', '"request" happened after', (steps) => [...steps, request]],
  ])('%s fails with "%s"', async (invariant, finding, tamper) => {
    const trace = await eventfulTrace();
    expect(() => assertInvariants([{ ...trace, steps: tamper(trace.steps) }])).toThrow(
      expect.objectContaining({ name: 'InvariantError', invariant, finding: expect.stringContaining(finding) }),
    );
  });

  it('finds a result that is missing from the transcript', () => {
    const [trace] = readTraces(recording);
    const messages = trace.messages.filter(({ tool_call_id }) => tool_call_id !== 'call_1_1');
    expect(() => assertInvariants([{ ...trace, messages }])).toThrow('0 results for the call call_1_1');
  });
});

describe("a user's invariants", () => {
  const traces = readTraces(recording);

  it('are named, and shown with the trace', () => {
    const neverAdds = ({ steps }) => (steps.some((s) => s.type === 'toolStart' && s.name === 'add') ? 'add ran' : null);
    expect(() => assertInvariants(traces, [neverAdds])).toThrow(/neverAdds is broken: add ran\n[^]*toolStart id=/);
  });

  it.each([
    ['false', () => false, 'must return a string or nothing'],
    ['a promise', () => Promise.reject(new Error('late')), 'invariants are synchronous'],
    ['a failed assertion', ({ steps }) => expect(steps).toHaveLength(0), 'to have a length'],
  ])('fail closed on %s', (_, invariant, message) => {
    expect(() => assertInvariants(traces, [invariant])).toThrow(message);
  });
});

it('refuses what would check nothing', () => {
  expect(() => assertInvariants(traceRecorder().traces())).toThrow('There is no run to check');
  expect(() => assertInvariants(recording)).toThrow('traces must be a list');
  expect(() => formatTrace(readTraces(recording))).toThrow('trace must be one trace');
  expect(() => readTraces(Buffer.from(recording))).toThrow("encoding 'utf8'");
});
