import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from '@temporalio/worker';
import { agent, asyncGuardrail, createToolkit } from 'loopchart';
import { answerRequest, loopActivities, outcomeOf, steerRun } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { describeWith } from '../live/services.js';
import { deferred, never, tool, toolOutputs } from '../support/loop.js';
import { eventually, requestsOf, temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });
const allow = () => 'allow';
const freeze = () => 'frozen';
const noLargeSum = ({ args }) => (args.sum > 5 ? 'too much' : 'allow');

/** One version of a scripted agent that calls `pay` once. Its activities are named by their step. */
async function version(run, { guardrails = [], spec = {}, prices, ...traits } = {}) {
  const { options } = scriptedModel(({ body }) =>
    body.messages.length === 1 ? reply.call('pay', { sum: 9 }) : reply.text('ok'),
  );
  const toolkit = await createToolkit({ extraTools: [tool('pay', run, traits)] });
  const activities = loopActivities(agent('a', { guardrails, ...spec }), { ...options, prices }, toolkit);
  return Object.fromEntries(Object.entries(activities).map(([name, step]) => [name.split('.').at(-1), step]));
}
const named = (steps) => Object.fromEntries(Object.entries(steps).map(([step, run]) => [`loopchart.a.${step}`, run]));

describeWith('temporal', 'a deploy during a run', (address) => {
  const { work, during, start } = temporalAt(address);
  const approve = async (handle) => answerRequest(handle, { id: (await requestsOf(handle))[0].id, ok: true });
  const outputsOf = async (handle) => toolOutputs((await outcomeOf(handle)).result.messages);

  /** Starts a run in which the old version takes the given steps, and the new one the rest. */
  async function across(oldSteps, before, after) {
    const run = vi.fn(() => 'paid');
    const [old, steps] = [await version(run, before), await version(run, after)];
    for (const step of oldSteps) steps[step] = old[step];
    return { run, handle: await start(await work(named(steps)), { agent: 'a' }) };
  }

  it.each([
    ['added to none', [], [freeze], 'frozen'],
    ['added in front', [noLargeSum], [allow, noLargeSum], 'too much'],
    ['left after another is removed', [allow, noLargeSum], [noLargeSum], 'too much'],
    ['moved', [noLargeSum, allow], [allow, noLargeSum], 'too much'],
  ])('holds the denial of a guardrail that is %s', async (_, before, after, reason) => {
    const { run, handle } = await across(
      ['describe'],
      { guardrails: before },
      { guardrails: after, needsApproval: true },
    );
    expect([await outputsOf(handle), run.mock.calls]).toEqual([[`denied: ${reason}`], []]);
    await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, await handle.fetchHistory());
  });

  it('runs a call whose guardrail is gone', async () => {
    const { handle } = await across(['describe'], { guardrails: [freeze] }, {});
    expect(await outputsOf(handle)).toEqual(['paid']);
  });

  it.each([
    ['guardrail', { guardrails: [allow, noLargeSum] }, /^denied: too much$/],
    ['schema', { inputSchema: z.object({ sum: z.number().max(5) }) }, /sum/],
    ['async guardrail', { guardrails: [asyncGuardrail(async () => 'frozen')] }, /^denied: frozen$/],
    ['failing needsApproval', { needsApproval: () => Promise.reject(new Error('no rates')) }, /checked: no rates/],
  ])('does not run a call that the old worker vetted, against a new %s', async (_, after, output) => {
    const { run, handle } = await across(['describe', 'validateCalls'], {}, after);
    expect([await outputsOf(handle), run.mock.calls]).toEqual([[expect.stringMatching(output)], []]);
  });

  it('asks for an approval that the old worker did not need', async () => {
    const { run, handle } = await across(['describe', 'validateCalls'], {}, { needsApproval: ({ sum }) => sum > 5 });
    expect(await requestsOf(handle)).toMatchObject([{ kind: 'approval', call: { name: 'pay', args: { sum: 9 } } }]);
    expect(run).not.toHaveBeenCalled();
    await approve(handle);
    expect([await outputsOf(handle), run.mock.calls.length]).toEqual([['paid'], 1]);
  });

  it('asks once for an approval in its own words, whichever worker runs the call', async () => {
    const traits = { needsApproval: ({ sum }) => ({ prompt: `Pay ${sum}?` }) };
    const { handle } = await across(['validateCalls'], traits, traits);
    await approve(handle);
    expect(await outputsOf(handle)).toEqual(['paid']);
  });

  it('screens a message with an input guardrail that the run did not begin with', async () => {
    const after = { needsApproval: true, spec: { inputGuardrails: [freeze] } };
    const { handle } = await across(['describe'], {}, after);
    await requestsOf(handle);
    await steerRun(handle, 'Pay it.');
    expect((await handle.result()).cause).toBe('inputDenied');
  });

  it('is not done with a message unread that came during the final reply of the old chart', async () => {
    const [replying, steered] = [deferred(), deferred()];
    const afterLLM = ({ turn }) => (turn === 1 ? (replying.resolve(), steered.promise) : undefined);
    const old = await version(() => 'paid', { spec: { hooks: { afterLLM } } });
    const current = await version(() => 'paid', { spec: { inputGuardrails: [allow] } });
    let steps = old;
    const switching = (step) => [step, (parcel) => steps[step](parcel)];
    const handle = await start(await work(named(Object.fromEntries(Object.keys(old).map(switching)))), { agent: 'a' });
    await replying.promise;
    await steerRun(handle, 'Undo that.');
    steps = current;
    steered.resolve();
    const { status, result } = await outcomeOf(handle);
    expect([status, result.messages.slice(-3).map(({ content }) => content)]).toEqual([
      'done',
      ['ok', 'Undo that.', 'ok'],
    ]);
  });

  it("changes charts while a handler of the user's workflow waits for the loop", async () => {
    const { describe } = await version(() => 'paid');
    const steps = await version(() => 'paid', { spec: { inputGuardrails: [allow] } });
    const handle = await start(await work(named({ ...steps, describe })), { agent: 'a' }, 'loopInHandler');
    await handle.executeUpdate('ask');
    expect(await handle.result()).toBe('done');
  });

  it('is not done without an output that the run did not begin with', async () => {
    const { handle } = await across(
      ['describe', 'callModel', 'validateCalls', 'runTool'],
      {},
      { spec: { output: z.object({}) } },
    );
    expect(await handle.result()).toMatchObject({ cause: 'completion', stoppedBy: expect.stringMatching(/not JSON/) });
  });

  it('ends in an error, with its work, when the price that its maxCost needs is gone', async () => {
    const before = { spec: { budget: { maxCost: 5 } }, prices: { scripted: { input: 1, output: 1 } } };
    const run = vi.fn(() => 'paid');
    const [old, current] = [await version(run, before), await version(run)];
    const switching = (step) => [step, (parcel) => (run.mock.calls.length > 0 ? current : old)[step](parcel)];
    const handle = await start(await work(named(Object.fromEntries(Object.keys(old).map(switching)))), { agent: 'a' });
    expect(await outcomeOf(handle)).toMatchObject({
      status: 'error',
      error: { code: 'no_price', message: expect.stringContaining('needs a price for the model "scripted"') },
      result: { toolCalls: [{ output: 'paid' }] },
    });
  });

  it('leaves a run of a newer version for a newer worker, and takes no step of it', async () => {
    const run = vi.fn();
    const steps = await version(run);
    const describe = async (parcel) => ({
      text: (await steps.describe(parcel)).text.replace('"version":2', '"version":3'),
    });
    const handle = await start(await work(named({ ...steps, describe })), { agent: 'a' });
    await eventually(async () => {
      const failures = (await handle.fetchHistory()).events.map(
        (event) => event.workflowTaskFailedEventAttributes?.failure,
      );
      expect(failures.find(Boolean).message).toMatch(/history has the newer version 3.*upgrade loopchart/);
    });
    expect([(await handle.describe()).status.name, run.mock.calls]).toEqual(['RUNNING', []]);
    await handle.terminate();
  });

  it('runs the vetted arguments on another worker, with no transform applied twice', async () => {
    const inputSchema = z.object({ sum: z.number().transform(String), note: z.string().default(randomUUID) });
    const vetted = [];
    const traits = { inputSchema, guardrails: [({ args }) => void vetted.push(args)] };
    const { run, handle } = await across(['validateCalls'], traits, traits);
    expect(await outputsOf(handle)).toEqual(['paid']);
    const [[args]] = run.mock.calls;
    expect([args.sum, vetted]).toEqual(['9', [args, args]]);
  });

  it('asks a guardrail once when one worker vets a call and runs it', async () => {
    const guardrail = vi.fn(allow);
    const { handle } = await across([], {}, { guardrails: [guardrail] });
    expect([await outputsOf(handle), guardrail.mock.calls.length]).toEqual([['paid'], 1]);
  });

  it.each([
    ['is no longer idempotent', {}, /^The call was interrupted.*unknown/],
    ['is no longer idempotent, in another chart', { spec: { inputGuardrails: [allow] } }, /^The call was interrupted/],
    ['is now denied', { idempotent: true, guardrails: [freeze] }, /^denied: frozen\n.*interrupted.*unknown/],
    ['now needs an approval', { idempotent: true, needsApproval: true }, /needs an approval.\n.*interrupted.*unknown/],
    [
      'a hook now answers for',
      { idempotent: true, spec: { hooks: { beforeTool: () => ({ result: 'not paid' }) } } },
      /^not paid\n.*interrupted.*unknown/,
    ],
  ])('does not repeat an interrupted tool that %s', async (_, after, output) => {
    const [queue, started] = [randomUUID(), deferred()];
    const run = vi.fn(() => 'paid again').mockImplementationOnce(() => (started.resolve(), never()));
    const handle = await start(queue, { agent: 'a' });
    await during(named(await version(run, { idempotent: true })), queue, started.promise);
    await work(named(await version(run, after)), queue);
    expect([await outputsOf(handle), run.mock.calls.length]).toEqual([[expect.stringMatching(output)], 1]);
  });

  it('lets a running tool finish within shutdownGraceTime', async () => {
    const [queue, started] = [randomUUID(), deferred()];
    const steps = named(await version((_, { signal }) => (started.resolve(), sleep(1000, 'paid', { signal }))));
    const handle = await start(queue, { agent: 'a' });
    await during(steps, queue, started.promise, { shutdownGraceTime: '1 minute' });
    await work(steps, queue);
    expect(await outputsOf(handle)).toEqual(['paid']);
  });
});
