import { Worker } from '@temporalio/worker';
import { agent, createToolkit, rule } from 'loopchart';
import { loopActivities, outcomeOf } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { createMachine } from 'xstate';
import { describeWith } from '../live/services.js';
import { callEach, deferred, tool, toolOutputs } from '../support/loop.js';
import { temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });
const ok = reply.text('ok');
const denied = expect.stringMatching(/^denied: /);
const tools = ['find', 'pay'].map((name) => tool(name, () => name));

describeWith('temporal', 'rules in a workflow', (address) => {
  const { begin, start, work } = temporalAt(address);

  it('go through phases, judge the calls of one reply in order, and gate the end', async () => {
    const phases = createMachine({
      id: 'phases',
      initial: 'planning',
      states: {
        planning: {
          meta: { instructions: 'Plan.', tools: ['find'], model: 'planner' },
          on: { 'loop.answer': 'working' },
        },
        working: { meta: { instructions: 'Work.' } },
      },
    });
    const rules = [phases, rule.atMost('pay', 1), rule.beforeDone('pay')];
    const script = [callEach('pay'), ok, ok, callEach('pay', 'pay'), ok];
    const { handle, model } = await begin(script, { spec: { rules }, tools, input: { maxHistoryEvents: 50 } });

    const { status, attempts, result } = await outcomeOf(handle);
    expect([status, attempts, toolOutputs(result.messages)]).toEqual(['done', 2, [denied, 'pay', denied]]);
    const [first, , third] = model.requests.map(({ body }) => body);
    expect(first).toMatchObject({ model: 'planner', tools: [{ function: { name: 'find' } }] });
    expect(third.model).not.toBe('planner');
    expect(result.messages.filter(({ content }) => content === 'Plan.' || content === 'Work.')).toHaveLength(2);
  });

  it('let calls overlap whose order cannot matter', async () => {
    const both = deferred();
    let starts = 0;
    const pay = tool('pay', () => (++starts === 2 && both.resolve('paid'), both.promise));
    const spec = { rules: [rule.atMost('pay', 2)] };
    const { handle } = await begin([callEach('pay', 'pay'), ok], { spec, tools: [pay] });
    expect(toolOutputs((await outcomeOf(handle)).result.messages)).toEqual(['paid', 'paid']);
  });

  /** A run that pays once, and then twice in one reply. The deploy comes as the second reply's calls are to start. */
  async function deploying(before, after) {
    const { options } = scriptedModel([callEach('pay'), callEach('pay', 'pay'), ok]);
    const toolkit = await createToolkit({ extraTools: tools });
    const [old, current] = [before, after].map((rules) => loopActivities(agent('a', { rules }), options, toolkit));
    let starts = 0;
    const switching = (name) => (parcel) => {
      if (name.endsWith('runTool')) starts += 1;
      return (starts > 1 ? current : old)[name](parcel);
    };
    const activities = Object.fromEntries(Object.keys(old).map((name) => [name, switching(name)]));
    const handle = await start(await work(activities), { agent: 'a' });
    const { result } = await outcomeOf(handle);
    await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, await handle.fetchHistory());
    return toolOutputs(result.messages);
  }

  const paysUpTo = (most) =>
    createMachine({
      id: 'limit',
      initial: 'paid0',
      states: Object.fromEntries(
        [0, 1, 2, 3].map((count) => [`paid${count}`, { on: count < most ? { pay: `paid${count + 1}` } : {} }]),
      ),
    });

  it.each([
    ['added', [], [paysUpTo(2)], ['pay', 'pay', denied]],
    ['changed', [paysUpTo(3)], [paysUpTo(1)], ['pay', denied, denied]],
    ['tightened to let one of two calls run', [paysUpTo(3)], [paysUpTo(2)], ['pay', 'pay', denied]],
    ['removed', [paysUpTo(2)], [], ['pay', 'pay', 'pay']],
  ])('follow a rule that a deploy has %s, from the start of the log', async (_, before, after, outputs) => {
    expect(await deploying(before, after)).toEqual(outputs);
  });
});
