import { agent, createToolkit, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { calls, done, world } from './world.js';

const member = (name, tools, more = {}) => agent(name, { uses: { tools }, ...more });
const task = (name) => reply.call('task', { agent: name, prompt: 'Help.' });
const onePayment = rule.atMost('pay', 1);

describe('delegation is no way round a rule', () => {
  it.each([
    ['a member', { team: [member('payer', ['pay'])] }],
    ['a member with all of the toolkit', { team: [agent('payer')] }],
    ["a member's member", { team: [member('middle', ['find'], { team: [member('payer', ['pay'])] })] }],
  ])('so %s with a tool that it names is refused', async (_, spec) => {
    const { run } = await world([], { rules: [onePayment], ...spec });
    await expect(run()).rejects.toThrow('The rule "at most 1 pay" covers the tool "pay", but the member "payer" has');
  });

  it('so an agent that is a tool is refused too, at any depth', async () => {
    const { options, toolkit, model } = await world([], {});
    const payer = member('payer', ['pay']).asTool(options);
    const extraTools = [toolkit.get('pay'), member('middle', [payer]).asTool(options)];
    const [lead, tools] = [agent('lead', { rules: [onePayment] }), await createToolkit({ extraTools })];
    await expect(async () => lead.loop(model.options, tools).run('go')).rejects.toThrow(
      /member "payer".*"middle" would be a way round/,
    );
  });

  it('so a phase cannot delegate to a member with a tool that it withholds', async () => {
    const planning = createMachine({ id: 'planning', meta: { tools: ['find', 'task'] } });
    const { run } = await world([], { rules: [planning], team: [member('editor', ['edit'])] });
    await expect(run()).rejects.toThrow('"planning" covers the tool "edit", but the member "editor"');
  });

  it('so a team that leads back to its lead is refused', async () => {
    const team = [];
    const { run, worker } = await world([], { rules: [onePayment], team });
    team.push(member('helper', ['find'], { team: [worker] }));
    await expect(run()).rejects.toThrow('but the member "worker" has');
  });

  it("but a rule may govern the delegation, and a member's own rules hold", async () => {
    const payer = member('payer', ['pay'], { rules: [onePayment] });
    const script = [task('payer'), calls('pay:a', 'pay:b'), done, task('payer'), done];
    const { run, started, events } = await world(script, { rules: [rule.atMost('task', 1)], team: [payer] });
    expect((await run()).status).toBe('done');
    expect(started()).toEqual(['pay:a']);
    expect(events('denial')).toMatchObject([{ name: 'task', state: 'spent' }]);
  });
});
