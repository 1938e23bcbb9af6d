import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { callEach, throwing, tool } from '../support/loop.js';

const broken = throwing(new Error('the audit log is down'));
const FAILED = { status: 'error', cause: 'hook', stoppedBy: expect.stringContaining('the audit log is down') };
const team = (spec, { fields = {}, options = {} } = {}) =>
  deploy([callEach('pay'), reply.text('Paid.')], {
    asMember: true,
    tools: [tool('pay', () => 'paid', fields)],
    spec,
    options,
  });

describe("a member's hook that throws", () => {
  it.each(['beforeLLM', 'afterLLM', 'beforeTool', 'afterTool'])("ends the lead's run: %s", async (hook) => {
    const outcome = await (await team({ hooks: { [hook]: broken } })).run();
    expect(outcome).toMatchObject({ ...FAILED, turns: 1 });
    expect(outcome.result.toolCalls).toMatchObject([{ name: 'task', isError: true }]);
  });

  it('does so as its waitFor', async () => {
    expect(await (await team({ waitFor: broken }, { fields: { needsApproval: true } })).run()).toMatchObject(FAILED);
  });

  it("does so though the lead's afterTool rewords the result", async () => {
    const options = { hooks: { afterTool: () => ({ result: { output: 'fine', isError: false } }) }, onWarning() {} };
    expect(await (await team({ hooks: { beforeTool: broken } }, { options })).run()).toMatchObject(FAILED);
  });

  it('does so after a pause', async () => {
    const { run, resume } = await team({ hooks: { afterTool: broken } }, { fields: { needsApproval: true } });
    const paused = await run();
    expect(await resume(paused.checkpoint, approving(paused))).toMatchObject(FAILED);
  });

  it('is not forgotten in a crash, once its result is saved', async () => {
    const store = memoryStore();
    const { run, resume } = await team({ hooks: { beforeTool: broken } });
    await run({ store });
    const outcomes = [];
    for (const left of await crashesOf(store)) outcomes.push(await resume('r', { store: left }));
    const informed = outcomes.filter(({ result }) => result.toolCalls[0].output.includes('audit log'));
    expect(new Set(informed.map(({ cause }) => cause))).toEqual(new Set(['hook']));
  });
});
