import { agent, memoryStore, pending } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { passes } from '../support/loop.js';
import { calls, done, world } from './world.js';

const workflow = createMachine({
  id: 'workflow',
  initial: 'plan',
  states: {
    plan: {
      meta: { instructions: 'Plan.', tools: ['find', 'test'], model: 'planner' },
      on: { 'loop.answer': 'build', 'test.done': 'build' },
    },
    build: { tags: 'mayFinish', meta: { instructions: 'Build.', tools: ['edit', 'pay'] } },
  },
});
const plan = reply.text('A plan.');
const said = ({ messages }) => messages.filter(({ role }) => role === 'user').map(({ content }) => content);
const shown = ({ tools }) => tools.map((tool) => tool.function.name);

describe('phases', () => {
  it('give their instructions, tools and model, and verify only at the end', async () => {
    const verified = [];
    const completion = { verify: ({ text }) => (verified.push(text), passes()), maxAttempts: 1 };
    const script = [calls('edit:early', 'find'), plan, calls('edit'), done];
    const { run, sent, started, options } = await world(script, { rules: [workflow], completion });
    const outcome = await run();
    expect(outcome).toMatchObject({ status: 'done', attempts: 1, turns: 4 });
    expect([started(), verified, said(outcome.result)]).toEqual([
      ['find', 'edit'],
      ['Done.'],
      ['go', 'Plan.', 'Build.'],
    ]);
    expect([shown(sent(0)), sent(0).model]).toEqual([['test', 'find'], 'planner']);
    expect([shown(sent(2)), sent(2).model]).toEqual([['edit', 'pay'], options.model]);
  });

  it('change in the middle of a reply, and speak after its results', async () => {
    const { run, started, sent } = await world([calls('find:a', 'test', 'find:b', 'edit'), done], {
      rules: [workflow],
    });
    await run();
    expect(started()).toEqual(['find:a', 'test', 'edit']);
    expect(sent(1).messages.slice(-2)).toMatchObject([{ role: 'tool' }, { content: 'Build.' }]);
  });

  it('share one budget', async () => {
    const { run } = await world([calls('find'), plan], { rules: [workflow], budget: { maxTurns: 2 } });
    expect(await run()).toMatchObject({ status: 'incomplete', cause: 'maxTurns' });
  });

  it('do not take a call that was written as text for an answer', async () => {
    const asText = reply.text('<tool_call>{"name":"find","arguments":{}}</tool_call>');
    const { run, sent } = await world([asText, plan, done], { rules: [workflow] });
    await run();
    expect([sent(1).model, said(sent(1)).includes('Build.')]).toEqual(['planner', false]);
  });

  it('give their instructions once, across a pause and a sign-off', async () => {
    const completion = { verify: () => pending({ kind: 'approval', prompt: 'Ship it?' }), maxAttempts: 1 };
    const tools = { pay: { needsApproval: true } };
    const { run, answer } = await world([plan, calls('pay'), done], { rules: [workflow], completion }, { tools });
    const signOff = await answer(await run());
    expect(signOff.requests).toMatchObject([{ prompt: 'Ship it?' }]);
    const outcome = await answer(signOff);
    expect([outcome.status, ...said(outcome.result)]).toEqual(['done', 'go', 'Plan.', 'Build.']);
  });

  it.each([0, 1, 2])('give their instructions once, if the process dies at write %i', async (lost) => {
    const store = memoryStore();
    const dying = {
      ...store,
      async append(entry) {
        await store.append(entry);
        if (entry.seq === lost) throw new Error('The process died.');
        return true;
      },
    };
    const script = ({ body }) => (body.model === 'planner' ? plan : done);
    const { worker, options } = await world(script, { rules: [workflow] });
    await worker.run('go', { ...options, store: dying, runId: 'r' });
    const outcome = await worker.resume('r', { ...options, store });
    expect([outcome.status, ...said(outcome.result)]).toEqual(['done', 'go', 'Plan.', 'Build.']);
  });

  it('do not reopen a run that was done before they were added', async () => {
    const { worker, options } = await world([done], {}, { options: { store: memoryStore() } });
    await worker.run('go', { ...options, runId: 'r' });
    const outcome = await agent('worker', { rules: [workflow] }).resume('r', options);
    expect([outcome.status, ...said(outcome.result)]).toEqual(['done', 'go']);
  });
});
