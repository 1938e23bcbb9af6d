import { createToolkit, memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { settle } from '../support/clock.js';
import { callAdd, callEach, deferred, never, passes, play, setUp, throwing, tool } from '../support/loop.js';

const starter = (jobs) =>
  tool('start', (_, { background }) => {
    for (const [name, work] of Object.entries(jobs)) background(name, work);
    return 'started';
  });
const awaitingJobs = (actor) => waitFor(actor, (snapshot) => snapshot.matches({ running: 'awaitingJobs' }));

it('waits at no cost in turns, reports each result and failure, and only then verifies', async () => {
  const [build, lint] = [deferred(), deferred()];
  const verify = vi.fn(passes);
  const config = {
    tools: [starter({ build: () => build.promise, lint: () => lint.promise })],
    spec: { completion: { verify, maxAttempts: 1 } },
  };
  const { machine, sent } = await setUp([callEach('start'), reply.text('Waiting.'), reply.text('Built.')], config);
  const actor = createActor(machine(), { input: { prompt: 'go' } }).start();
  await awaitingJobs(actor);
  build.resolve({ files: 3 });
  await waitFor(actor, ({ context }) => context.jobs[0].result !== undefined);
  expect([actor.getSnapshot().value, verify.mock.calls]).toEqual([{ running: 'awaitingJobs' }, []]);
  lint.reject(new Error('2 problems'));

  expect(await toPromise(actor)).toMatchObject({ status: 'done', text: 'Built.', turns: 3 });
  expect(sent(2).messages.at(-1).content).toMatch(/"build" finished.*\{"files":3\}.*"lint" failed.*2 problems/s);
  expect(verify).toHaveBeenCalledOnce();
});

it('reports a job that ends early with the next request, once, without its key', async () => {
  const apiKey = 'sk-live-0123456789';
  const { outcome } = await play([callEach('start'), callAdd(), reply.text('ok')], {
    tools: [starter({ quick: () => apiKey, bad: throwing('no') })],
    options: { apiKey },
  });
  const text = JSON.stringify(outcome.result.messages);
  expect([outcome.turns, text.match(/quick/g).length, text.includes(apiKey)]).toEqual([3, 1, false]);
});

it.each([
  ['maxTurns', [], { budget: { maxTurns: 1 } }],
  ['model', [reply.httpError(400, 'no')], {}],
  ['maxWallMs', [reply.text('Waiting.')], { budget: { maxWallMs: 1500 } }],
  ['awaitingAnswer', [callEach('ask')], {}],
])('aborts what is left when the run ends with %s', async (cause, script, spec) => {
  const work = vi.fn(never);
  const { outcome } = await play([callEach('start'), ...script], {
    spec,
    tools: [starter({ work }), tool('ask', never, { needsApproval: true })],
  });
  expect([outcome.cause, work.mock.calls[0][0].aborted]).toEqual([cause, true]);
});

it('keeps one child for any number of jobs, and stops all that still run', async () => {
  const [work, quick] = [vi.fn(never), deferred()];
  const tools = [starter({ a: work, quick: () => quick.promise, b: work, c: work })];
  const { machine } = await setUp([callEach('start'), reply.text('Waiting.')], { tools });
  const actor = createActor(machine(), { input: { prompt: 'go' } }).start();
  await awaitingJobs(actor);
  quick.resolve('ok');
  const { context, children } = await waitFor(actor, (snapshot) => snapshot.context.jobs.some((job) => job.result));
  expect(context.jobs.map(({ result }) => result?.output)).toEqual([undefined, 'ok', undefined, undefined]);
  expect(Object.keys(children)).toEqual(['jobs']);
  actor.stop();
  expect(work.mock.calls.map(([signal]) => signal.aborted)).toEqual([true, true, true]);
});

it('reports a job that a crash lost, and does not start it again', async () => {
  const work = vi.fn(never);
  const config = { tools: [starter({ work })], options: { store: memoryStore() } };
  const actor = createActor((await setUp([callEach('start'), reply.text('Waiting.')], config)).machine(), {
    input: { prompt: 'go', runId: 'r' },
  }).start();
  await waitFor(actor, (snapshot) => snapshot.matches({ running: 'awaitingJobs' }));
  await settle();
  actor.stop();

  const { loop, sent } = await setUp([reply.text('It was lost.')], config);
  expect((await loop.resume('r')).status).toBe('done');
  expect([sent(0).messages.at(-1).content, work.mock.calls.length]).toEqual([
    expect.stringMatching(/"work" failed.*lost/s),
    1,
  ]);
});

it('refuses a job from a tool that has returned, or that runs outside a loop', async () => {
  const keep = vi.fn();
  await play([callEach('keep'), reply.text('ok')], { tools: [tool('keep', keep)] });
  expect(() => keep.mock.calls[0][1].background('late', never)).toThrow(/before the tool returns/);
  const toolkit = await createToolkit({ extraTools: [starter({ work: never })] });
  expect(await toolkit.execute('start')).toMatchObject({
    isError: true,
    output: expect.stringContaining('only in a loop'),
  });
});
