import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from '@temporalio/worker';
import { agent, createToolkit, memoryStore } from 'loopchart';
import { answerRequest, loopActivities, outcomeOf, stateOf } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { release } from '../durability/release.js';
import { describeWith } from '../live/services.js';
import { start as startProgram, startScript } from '../project/process.js';
import { callEach, deferred, never, tool, toolOutputs } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { ledgerActivities } from './ledger-agent.js';
import { eventually, payloadsOf, requestsOf, temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });

it('refuses an option that a workflow replaces', () => {
  expect(() => loopActivities(agent('a'), { model: 'm', store: memoryStore() })).toThrow(/options.store has no effect/);
  expect(() => loopActivities(agent('a', { team: [agent('b')] }), { model: 'm' })).toThrow(/spec.team does not work/);
  expect(() => loopActivities(agent('a', { uses: { tools: ['x'] } }), { model: 'm' })).toThrow(/uses the tool "x"/);
});

describeWith('temporal', 'the loop in a workflow', (address) => {
  const { begin, work, start } = temporalAt(address);

  it('waits for an update, and is sent back until it verifies', async () => {
    const starts = [];
    const { releaser, options, toolkit } = await release((event, name) => event === 'start' && starts.push(name));
    const handle = await start(await work(loopActivities(releaser, options, toolkit)), { agent: 'releaser' });
    const [{ id }] = await requestsOf(handle);
    await expect(answerRequest(handle, { id: 'nope', ok: true })).rejects.toMatchObject({
      cause: { message: expect.stringMatching(/unknown/) },
    });
    expect(starts).not.toContain('deploy');
    await answerRequest(handle, { id, ok: true });

    expect(await handle.result()).toMatchObject({
      status: 'done',
      attempts: 2,
      turns: 4,
      text: 'Released and announced.',
    });
    expect(starts.map(String).toSorted()).toEqual(['build', 'deploy', 'lookup', 'notify', 'tag']);
    const history = await handle.fetchHistory();
    await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, history);
  });

  it('takes an answer as a signal, retries in the chart, denies, and keeps the key out of its history', async () => {
    const apiKey = 'sk-live-0123456789';
    const ran = [];
    const inputSchema = z.object({ at: z.string().transform((text) => new Date(text)) });
    const tools = [
      tool('plan', ({ at }) => `${at.getUTCFullYear()} ${apiKey}`, { inputSchema, needsApproval: true }),
      tool('wipe', () => ran.push('wipe')),
    ];
    const calls = reply.calls([{ name: 'plan', args: { at: '2030-01-01' } }, { name: 'wipe' }]);
    const spec = { guardrails: [() => 'allow', ({ name }) => (name === 'wipe' ? 'never' : 'allow')] };
    const { handle, model } = await begin([reply.httpError(503, `busy ${apiKey}`), calls, reply.text('ok')], {
      spec,
      tools,
      options: { apiKey },
    });
    await handle.signal('loopchart.answer', { id: (await requestsOf(handle))[0].id, ok: true });

    expect([toolOutputs((await outcomeOf(handle)).result.messages), ran]).toEqual([
      ['2030 [redacted:credential]', 'denied: never'],
      [],
    ]);
    model.assertDone();
    const payloads = payloadsOf(await handle.fetchHistory());
    expect([payloads.includes('busy'), payloads.includes(apiKey)]).toEqual([true, false]);
  });

  it('carries a cancel to a running tool', async () => {
    const started = deferred();
    const tools = [tool('slow', (_, { signal }) => (started.resolve(signal), never()))];
    const { handle } = await begin([callEach('slow')], { tools, input: { heartbeatTimeoutMs: 2000 } });
    const signal = await started.promise;
    await handle.cancel();
    expect(await outcomeOf(handle)).toMatchObject({ cause: 'cancelled', result: { toolCalls: [{ isError: true }] } });
    await eventually(() => expect(signal.aborted).toBe(true));
  });

  it('is cancelled during a backoff, and keeps its deadline', async () => {
    const busy = [reply.httpError(503, 'busy')];
    const { handle } = await begin(busy, { options: { retryBaseMs: 600_000 } });
    await eventually(async () => expect((await stateOf(handle)).state).toBe('running.backingOff'));
    await handle.cancel();
    expect((await handle.result()).cause).toBe('cancelled');
    expect((await (await begin([reply.stall()], { spec: { budget: { maxWallMs: 500 } } })).handle.result()).cause).toBe(
      'maxWallMs',
    );
  });

  it.each([
    [{ prompt: '' }, /prompt must be/],
    [{ agent: undefined }, /input.agent must be/],
  ])('fails for the input %j', async (input, message) => {
    const { handle } = await begin([], { input });
    await expect(handle.result()).rejects.toMatchObject({ cause: { message: expect.stringMatching(message) } });
  });

  it('is finished by a second worker when the first is killed inside its tools', async () => {
    const folder = tempFolder();
    const [ledger, code] = [join(folder, 'ledger'), join(folder, 'workflows.js')];
    writeFileSync(code, (await workflowBundle()).code);
    const lines = () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').trim().split('\n') : []);
    const doomed = startProgram(process.execPath, [
      '--import',
      'tsx',
      'test/temporal/doomed-worker.ts',
      address,
      folder,
      code,
      ledger,
    ]);
    const handle = await start(folder, { agent: 'ledger', runId: 'r', heartbeatTimeoutMs: 3000 });
    await eventually(() => expect(lines()).toHaveLength(3));
    doomed.child.kill('SIGKILL');
    await work(await ledgerActivities(ledger, false), folder);

    const { status, result } = await outcomeOf(handle);
    expect([status, toolOutputs(result.messages)]).toEqual([
      'done',
      ['first ok', expect.stringMatching(/interrupted.*unknown/), 'lookup ok'],
    ]);
    expect(lines().toSorted()).toEqual(['charge r.1.0', 'first r.0.0', 'lookup r.1.1', 'lookup r.1.1']);
  });

  it('finishes with single results, arguments and a transcript far past the payload limit', {
    timeout: 300_000,
  }, async () => {
    const big = '語'.repeat(1_000_000);
    const tools = [tool('big', () => big), tool('count', ({ text }) => text.length)];
    const verify = ({ messages }) => ({ ok: toolOutputs(messages).filter((output) => output === big).length === 3 });
    const script = [callEach('big', 'big'), callEach('big'), reply.call('count', { text: big }), reply.text('ok')];
    const { handle, model } = await begin(script, { tools, spec: { completion: { verify, maxAttempts: 1 } } });
    const { status, result } = await outcomeOf(handle);
    expect([status, result.toolCalls.at(-1).output]).toEqual(['done', '1000000']);
    expect(Buffer.byteLength(JSON.stringify(model.requests.at(-1).body))).toBeGreaterThan(5 * 2 ** 21);
  });

  it('gives each loop of a workflow and of its continuation its own call keys', async () => {
    const keys = [];
    const toolkit = await createToolkit({ extraTools: [tool('pay', (_, { callKey }) => keys.push(callKey))] });
    const { options } = scriptedModel(({ body }) => (body.messages.length === 1 ? callEach('pay') : reply.text('ok')));
    const handle = await start(
      await work(loopActivities(agent('a'), options, toolkit)),
      { agent: 'a' },
      'twoLoopsTwice',
    );
    await handle.result();
    expect([keys.length, new Set(keys).size, keys[0]]).toEqual([4, 4, `${handle.firstExecutionRunId}.0.0`]);
  });

  it('refuses a second loop while one is under way, which goes on with its own conversation', async () => {
    const { options } = scriptedModel(({ body }) => reply.text(`You said ${body.messages[0].content}.`));
    const handle = await start(await work(loopActivities(agent('a'), options)), { agent: 'a' }, 'twoLoopsAtOnce');
    expect(await handle.result()).toEqual(['You said go.', expect.stringMatching(/one loop at a time/)]);
  });

  it('never gives a loop the transcript that a worker remembers of the loop before', async () => {
    const toolkit = await createToolkit({ extraTools: [tool('look', () => 'seen')] });
    const model = scriptedModel([callEach('look'), reply.text('ok'), callEach('look'), reply.text('ok')]);
    const [first, second] = [1, 2].map(() => loopActivities(agent('a'), model.options, toolkit));
    const name = 'loopchart.a.callModel';
    const workers = [first, second, second, first];
    const activities = { ...first, [name]: (parcel) => workers.shift()[name](parcel) };
    await (await start(await work(activities), { agent: 'a' }, 'twoLoops')).result();
    expect(model.requests.map(({ body }) => body.messages[0].content)).toEqual(['go', 'go', 'again', 'again']);
  });

  it('shows requests past the payload limit, also while one is being answered', async () => {
    const texts = ['語'.repeat(800_000), 'y'.repeat(300_000)];
    const calls = reply.calls(texts.map((text) => ({ name: 'save', args: { text } })));
    const { handle } = await begin([calls], { tools: [tool('save', () => 'saved', { needsApproval: true })] });
    const requests = await requestsOf(handle);
    expect(requests.map(({ call }, index) => call.args.text === texts[index])).toEqual([true, true]);

    let queries = 0;
    const query = async (...args) => {
      if (++queries === 3) await answerRequest(handle, { id: requests[0].id, ok: false });
      return handle.query(...args);
    };
    expect((await stateOf({ query })).requests.map(({ id }) => id)).toEqual([requests[1].id]);
  });

  it('has a small result in its history once', async () => {
    const spec = { completion: { verify: () => ({ ok: true }), maxAttempts: 1 } };
    const { handle } = await begin([callEach('look'), reply.text('ok')], {
      spec,
      tools: [tool('look', () => 'a needle')],
    });
    expect((await handle.result()).status).toBe('done');
    expect(payloadsOf(await handle.fetchHistory()).match(/a needle/g)).toHaveLength(1);
  });

  it('finishes 500 turns, with a history that grows evenly', { timeout: 600_000 }, async () => {
    const script = (_, index) => (index < 499 ? callEach('step') : reply.text('ok'));
    const { handle } = await begin(script, {
      tools: [tool('step', () => 'x'.repeat(100))],
      options: { maxTurns: 500 },
      input: { maxHistoryEvents: 20_000 },
    });
    expect(await handle.result()).toMatchObject({ status: 'done', turns: 500 });
    const { events } = await handle.fetchHistory();
    const [early, late] = [events.slice(100, 1100), events.slice(-1100, -100)].map((part) => payloadsOf(part).length);
    expect(Math.round(events.length / 500)).toBeLessThanOrEqual(18);
    expect(late / early).toBeLessThan(1.1);
  });

  it('runs the example worker and client', async () => {
    const env = { TEMPORAL_ADDRESS: address };
    const worker = startScript('examples/temporal/worker.ts', env);
    const client = startScript('examples/temporal/client.ts', env);
    expect(await Promise.race([client.ended, worker.ended])).toEqual({
      code: 0,
      output: 'done: The site is live (scripted model).\n',
    });
  });
});
