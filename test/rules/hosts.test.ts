import { asyncGuardrail, createLoopMachine, memoryStore, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createActor, createMachine, toPromise } from 'xstate';
import { calls, done, world } from './world.js';

const rules = [rule.requires('pay', { after: 'find', key: 'id' }), rule.atMost('pay', 1, { key: 'id' })];

describe('a rule holds', () => {
  it('across the runs of a thread, and not between threads', async () => {
    const script = [calls('find:a'), done, calls('pay:a'), done, calls('pay:a'), done, calls('pay:a'), done];
    const { worker, options, started } = await world(script, { rules }, { options: { store: memoryStore() } });
    for (const id of ['one', 'one', 'one', 'two']) await worker.thread(id, options).send('go');
    expect(started()).toEqual(['find:a', 'pay:a']);
  });

  it('in a thread, whose next message moves a phase on, and repeats no instructions', async () => {
    const confirmed = createMachine({
      initial: 'asking',
      states: {
        asking: { meta: { instructions: 'Ask first.' }, on: { 'loop.answer': 'asked' } },
        asked: { on: { 'loop.message': 'agreed' } },
        agreed: { on: { pay: 'agreed' } },
      },
    });
    const script = [calls('pay:early'), reply.text('Shall I?'), calls('pay:a'), done];
    const { worker, options, started, sent } = await world(script, { rules: [confirmed] });
    const thread = worker.thread('t', { ...options, store: memoryStore() });
    await thread.send('Pay.');
    await thread.send('Yes.');
    expect(started()).toEqual(['pay:a']);
    expect(sent(-1).messages.filter(({ content }) => content === 'Ask first.')).toHaveLength(1);
  });

  it('across a compaction, which keeps the instructions of the phase', async () => {
    const phase = createMachine({ meta: { instructions: 'Be careful.' } });
    const compaction = { windowTokens: 2000, summarize: () => 'So far.' };
    const tools = { edit: { run: () => 'word '.repeat(500) } };
    const script = [calls('find:a', 'pay:a'), ...Array.from({ length: 6 }, () => calls('edit')), calls('pay:a'), done];
    const { run, started, sent } = await world(
      script,
      { rules: [phase, ...rules] },
      { tools, options: { compaction } },
    );
    await run();
    expect(started()).toEqual(['find:a', 'pay:a']);
    expect(JSON.stringify(sent(-1).messages)).toContain('Be careful.');
    expect(JSON.stringify(sent(-1).messages).length).toBeLessThan(6 * 2500);
  });

  it('in a fork, as it stood before that turn', async () => {
    const script = [calls('find:a'), calls('pay:a'), done, calls('pay:a', 'pay:a'), done];
    const { worker, options, started } = await world(script, { rules }, { options: { store: memoryStore() } });
    await worker.fork((await worker.run('go', options)).runId, { ...options, turn: 1 });
    expect(started()).toEqual(['find:a', 'pay:a', 'pay:a']);
  });

  it('when a run goes on after its budget was spent', async () => {
    const script = [calls('find:a', 'pay:a'), calls('pay:a'), done];
    const spec = { rules, budget: { maxTurns: 1 } };
    const { worker, options, started } = await world(script, spec, { options: { store: memoryStore() } });
    const { runId } = await worker.run('go', options);
    const outcome = await worker.resume(runId, { ...options, retry: true, budget: { maxTurns: 5 } });
    expect([outcome.status, ...started()]).toEqual(['done', 'find:a', 'pay:a']);
  });

  it('when a person steers, and a call that waited its turn is dropped and does not count', async () => {
    const script = [calls('find:a', 'pay:a'), calls('pay:a'), done];
    const tools = { find: { run: () => (actor.send({ type: 'message', prompt: 'Wait.' }), 'ok') } };
    const { worker, options, toolkit, started } = await world(script, { rules }, { tools });
    const actor = createActor(createLoopMachine(worker, options, toolkit), { input: { prompt: 'go' } });
    const { result } = await toPromise(actor.start());
    expect(result.toolCalls.map(({ isError }) => isError)).toEqual([false, true, false]);
    expect(started()).toEqual(['pay:a']);
  });

  it('beside an async guardrail, which is asked once about each call, when its turn has come', async () => {
    const asked = [];
    const guardrails = [asyncGuardrail(async ({ name }) => void asked.push(name))];
    const { run, started } = await world([calls('find:a', 'pay:a', 'pay:a'), done], { rules, guardrails });
    await run();
    expect([asked, started()]).toEqual([
      ['find', 'pay', 'pay'],
      ['find:a', 'pay:a'],
    ]);
  });

  it('with typed output, which is parsed only once the phases are over', async () => {
    const phases = createMachine({
      initial: 'draft',
      states: { draft: { on: { 'loop.answer': 'last' } }, last: { meta: { instructions: 'Now as JSON.' } } },
    });
    const output = { type: 'object', properties: { n: { type: 'number' } } };
    const { run } = await world([reply.text('One.'), reply.text('{"n":1}')], { rules: [phases], output });
    expect(await run()).toMatchObject({ status: 'done', attempts: 1, output: { n: 1 } });
  });
});
