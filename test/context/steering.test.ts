import { agent, createLoopMachine, createToolkit, memoryStore, pending, toCheckpoint } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { settle } from '../support/clock.js';
import { callAdd, callEach, deferred, never, passes, setUp, tool } from '../support/loop.js';

const STOP = 'Stop, wrong order.';
const said = ({ messages }) => messages.map(({ role, content }) => `${role}: ${content?.slice(0, 20) ?? ''}`);

describe.each([
  ['with no store', () => ({})],
  ['with a store', () => ({ store: memoryStore() })],
])('a message %s', (_, options) => {
  /** Steers as the model is first called. */
  async function steeredInModel(script, config = {}) {
    const hooks = { afterLLM: ({ turn }) => turn === 0 && parts.loop.steer(STOP) };
    const parts = await setUp(script, { ...config, options: { hooks, ...options(), ...config.options } });
    return { ...parts, outcome: await parts.loop.run('go') };
  }

  it('keeps the calls of the reply under way from running', async () => {
    const { outcome, added, sent } = await steeredInModel([callAdd(), reply.text('Stopped.')]);
    expect([outcome.status, added]).toEqual(['done', []]);
    expect(said(sent(1))).toEqual(['user: go', 'assistant: ', 'tool: The call was not run', `user: ${STOP}`]);
  });

  it('is read though the model has given its final reply on its last turn', async () => {
    const { outcome } = await steeredInModel([reply.text('a'), reply.text('b')], { options: { maxTurns: 1 } });
    expect(said(outcome.result)).toEqual(['user: go', 'assistant: a', `user: ${STOP}`, 'assistant: b']);
    expect(outcome).toMatchObject({ status: 'done', attempts: 1 });
  });

  it('lets a started call finish, and gives the budget of the others back', async () => {
    const tools = [tool('first', () => (loop.steer(STOP), 'finished'))];
    const script = [
      reply.calls([{ name: 'first' }, { name: 'add', args: { a: 1, b: 1 } }]),
      callAdd(2, 2),
      reply.text('a'),
    ];
    const config = { tools, spec: { budget: { maxToolCalls: 2 } }, options: { toolConcurrency: 1, ...options() } };
    const { loop, added } = await setUp(script, config);
    const { result } = await loop.run('go');
    expect([result.toolCalls[0].output, added]).toEqual(['finished', [{ a: 2, b: 2 }]]);
  });

  it('gives back the place in maxChildren of a member that had not started', async () => {
    const task = { name: 'task', args: { agent: 'm', prompt: 'p' } };
    const script = [
      reply.calls([task, task]),
      reply.text('one'),
      reply.calls([task]),
      reply.text('two'),
      reply.text('a'),
    ];
    const hooks = {
      afterLLM: ({ response }) => response.message.content === 'one' && actor.send({ type: 'message', prompt: STOP }),
    };
    const lead = agent('lead', { team: [agent('m', { hooks })], budget: { maxChildren: 2, maxConcurrent: 1 } });
    const machine = createLoopMachine(lead, { ...scriptedModel(script).options, ...options() }, await createToolkit());
    const actor = createActor(machine, { input: { prompt: 'go' } });
    const { result } = await toPromise(actor.start());
    expect(result.toolCalls.map(({ output }) => output)).toEqual(['one', expect.stringMatching(/new message/), 'two']);
  });

  it('calls off a verification, which costs no attempt', async () => {
    const verify = ({ text }) => (text === 'a' ? (loop.steer(STOP), passes()) : passes());
    const spec = { completion: { verify, maxAttempts: 1 } };
    const { loop } = await setUp([reply.text('a'), reply.text('b')], { spec, options: options() });
    expect(await loop.run('go')).toMatchObject({ status: 'done', text: 'b', attempts: 1 });
  });

  it.each([
    ['an approval', [callEach('pay')], {}],
    [
      'a sign-off',
      [reply.text('a')],
      { verify: ({ text }) => (text === 'a' ? pending({ kind: 'k', prompt: '?' }) : passes()) },
    ],
  ])('withdraws %s', async (_, script, completion) => {
    const tools = [tool('pay', () => expect.unreachable(), { needsApproval: true })];
    const spec = { completion: { verify: passes, maxAttempts: 1, ...completion } };
    const { machine } = await setUp([...script, reply.text('b')], { tools, spec, options: options() });
    const actor = createActor(machine(), { input: { prompt: 'go' } }).start();
    await waitFor(actor, ({ value }) => value === 'pending');
    actor.send({ type: 'message', prompt: STOP });
    expect(await toPromise(actor)).toMatchObject({ status: 'done', text: 'b' });
  });

  it('is read without waiting for a job', async () => {
    const job = deferred();
    const tools = [tool('start', (_, { background }) => background('job', () => job.promise))];
    const script = [callEach('start'), reply.text('a'), reply.text('b'), reply.text('c')];
    const { machine, sent } = await setUp(script, { tools, options: options() });
    const actor = createActor(machine(), { input: { prompt: 'go' } }).start();
    await waitFor(actor, (snapshot) => snapshot.matches({ running: 'awaitingJobs' }));
    actor.send({ type: 'message', prompt: STOP });
    await waitFor(actor, ({ context }) => context.text === 'b');
    job.resolve('ok');
    expect([(await toPromise(actor)).text, sent(2).messages.at(-1).content]).toEqual(['c', STOP]);
  });

  it('stays in the log of a run that is cancelled first', async () => {
    const { machine } = await setUp([reply.stall()], { options: options() });
    const actor = createActor(machine(), { input: { prompt: 'go' } }).start();
    await settle();
    actor.send({ type: 'message', prompt: STOP });
    actor.send({ type: 'cancel' });
    expect(said((await toPromise(actor)).result)).toEqual(['user: go', `user: ${STOP}`]);
  });

  it('passes the input guardrails first', async () => {
    const spec = { inputGuardrails: [(prompt) => (prompt === STOP ? 'rude' : 'allow')] };
    const { outcome, added } = await steeredInModel([callAdd()], { spec });
    expect([outcome.cause, added, JSON.stringify(outcome).includes(STOP)]).toEqual(['inputDenied', [], false]);
  });
});

it('survives a crash before the model has read it', async () => {
  const options = { store: memoryStore() };
  const tools = [tool('slow', never)];
  const { machine } = await setUp([callEach('slow')], { tools, options });
  const actor = createActor(machine(), { input: { prompt: 'go', runId: 'r' } }).start();
  await settle();
  actor.send({ type: 'message', prompt: STOP, id: 'm2' });
  await settle();
  actor.stop();

  const { loop, sent } = await setUp([reply.text('a')], { tools, options });
  const events = [];
  for await (const event of loop.resumeStream('r')) events.push(event);
  expect(sent(0).messages.filter(({ content }) => content === STOP)).toHaveLength(1);
  expect(events.filter(({ type }) => type === 'steered')).toEqual([{ type: 'steered', id: 'm2' }]);
});

it('ends a run whose message was lost before it was screened', async () => {
  const spec = { inputGuardrails: [never] };
  const { machine, loop } = await setUp([], { spec });
  const checkpoint = toCheckpoint(createActor(machine(), { input: { prompt: 'a secret' } }).getSnapshot());
  expect(JSON.stringify(checkpoint)).not.toContain('a secret');
  expect(await loop.resume(checkpoint)).toMatchObject({
    cause: 'inputDenied',
    stoppedBy: expect.stringMatching(/send it again/),
  });
});

it('throws for a bad message, and when no run can take one', async () => {
  const { loop } = await setUp([reply.text('a')]);
  expect(() => loop.steer(STOP)).toThrow(/No run is under way/);
  const run = loop.run('go');
  expect(() => loop.steer(' ')).toThrow(/prompt must be/);
  await run;
  expect(() => loop.steer(STOP)).toThrow(/No run is under way/);
});
