import { Worker } from '@temporalio/worker';
import { agent, asyncGuardrail, pending } from 'loopchart';
import { answerRequest, loopActivities, outcomeOf, steerRun } from 'loopchart/temporal';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { describeWith } from '../live/services.js';
import { callEach, deferred, throwing, tool, toolOutputs } from '../support/loop.js';
import { failsWith, payloadsOf, requestsOf, temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });

it('refuses two sources of the context', () => {
  expect(() => loopActivities(agent('a'), { context: 1, contextFor: () => 2 })).toThrow(/both given/);
});

describeWith('temporal', 'what a run knows in a workflow', (address) => {
  const { begin } = temporalAt(address);
  const replays = async (handle) =>
    Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, await handle.fetchHistory());

  it('tells every callback its run, with a context that the history never holds', async () => {
    const seen = {};
    const note = (name, { runId, context, messages, calls }) => {
      seen[name] = [runId, context.user, messages.length, calls.map((call) => call.name).join()];
    };
    const spec = {
      soul: (run) => (note('soul', run), `Serve ${run.context.user}.`),
      inputGuardrails: [(_, run) => note('input', run)],
      guardrails: [
        (_, run) => note('guardrail', run),
        asyncGuardrail(async ({ name }, run) => (name === 'wipe' ? 'not for '.concat(run.context.user) : 'allow')),
      ],
      hooks: { beforeLLM: ({ run }) => note('beforeLLM', run), afterTool: ({ run }) => note('afterTool', run) },
      completion: { verify: (_, { run }) => (note('verify', run), { ok: true }), maxAttempts: 1 },
    };
    const tools = [
      tool('look', (_, { run }) => (note('tool', run), 'seen'), { needsApproval: (_, run) => note('approval', run) }),
      tool('wipe', () => 'wiped'),
    ];
    const { handle, model } = await begin([callEach('wipe'), callEach('look'), reply.text('ok')], {
      spec,
      tools,
      options: { contextFor: async ({ id }) => ({ user: id.toUpperCase(), password: 'hunter2' }) },
      input: { runId: 'r', contextData: { id: 'ann' } },
    });

    expect(toolOutputs((await outcomeOf(handle)).result.messages)).toEqual(['denied: not for ANN', 'seen']);
    const atLook = ['r', 'ANN', 5, 'wipe'];
    expect(seen).toEqual({
      soul: ['r', 'ANN', 0, ''],
      input: ['r', 'ANN', 1, ''],
      guardrail: atLook,
      approval: atLook,
      tool: atLook,
      afterTool: atLook,
      beforeLLM: ['r', 'ANN', 6, 'wipe,look'],
      verify: ['r', 'ANN', 7, 'wipe,look'],
    });
    expect(model.requests[0].body.messages[0].content).toBe('Serve ANN.');
    expect(payloadsOf(await handle.fetchHistory())).not.toContain('hunter2');
  });

  it.each([
    [{ context: { user: 'ann' } }, /input.context would be stored/],
    [{ contextData: 'ann' }, /no options.contextFor/],
  ])('fails for the input %j', async (input, message) => {
    await failsWith((await begin([], { input })).handle.result(), message);
  });

  it('ends in error, with no model call, when soul throws', async () => {
    const { handle, model } = await begin([], { spec: { soul: throwing(new Error('no user')) } });
    expect(await handle.result()).toMatchObject({ cause: 'hook', stoppedBy: 'the soul hook failed: no user' });
    expect(model.requests).toEqual([]);
    await replays(handle);
  });

  it('runs no tool without its context', async () => {
    const [run, contextFor] = [vi.fn(), vi.fn()];
    const guardrails = [() => void contextFor.mockImplementation(throwing(new Error('no database')))];
    const config = { spec: { guardrails }, tools: [tool('pay', run)], options: { contextFor } };
    const { handle } = await begin([callEach('pay')], config);
    expect([await handle.result(), run.mock.calls]).toMatchObject([
      { status: 'error', stoppedBy: expect.stringMatching(/contextFor.*no database/) },
      [],
    ]);
  });

  it('takes an edited approval and a sign-off, and gives the output', async () => {
    const pay = tool('pay', ({ sum }) => `paid ${sum}`, {
      inputSchema: z.object({ sum: z.number() }),
      needsApproval: ({ sum }) => ({ prompt: `Pay ${sum}?` }),
    });
    const output = z.object({ due: z.string().transform((day) => new Date(day)) });
    const verify = ({ output: { due } }) => pending({ kind: 'review', prompt: `Due in ${due.getUTCFullYear()}?` });
    const script = [reply.call('pay', { sum: 9 }), reply.text('soon'), reply.text('{"due":"2031-01-02"}')];
    const { handle } = await begin(script, { spec: { output, completion: { verify, maxAttempts: 2 } }, tools: [pay] });

    const [{ id, prompt }] = await requestsOf(handle);
    await failsWith(answerRequest(handle, { id, ok: true, args: { sum: 'five' } }), /stays open.*sum/s);
    await answerRequest(handle, { id, ok: true, args: { sum: 5 } });
    const [signOff] = await requestsOf(handle);
    expect([prompt, signOff.prompt]).toEqual(['Pay 9?', 'Due in 2031?']);
    await failsWith(answerRequest(handle, { id: signOff.id, ok: true, args: {} }), /sign-off has no arguments/);
    await answerRequest(handle, { id: signOff.id, ok: true });

    const outcome = await outcomeOf(handle);
    expect(outcome).toMatchObject({ status: 'done', attempts: 2, output: { due: '2031-01-02T00:00:00.000Z' } });
    expect(toolOutputs(outcome.result.messages)).toEqual([expect.stringContaining('paid 5')]);
    await replays(handle);
  });

  it('is steered once by each message, and holds back text that was never verified', async () => {
    const [started, finish] = [deferred(), deferred()];
    const tools = [
      tool('slow', () => (started.resolve(), finish.promise)),
      tool('pay', () => 'paid', { needsApproval: true }),
    ];
    const spec = {
      inputGuardrails: [(prompt) => (prompt === 'swordfish' ? 'no passwords' : 'allow')],
      completion: { verify: () => pending({ kind: 'review', prompt: 'Good?' }), maxAttempts: 1 },
    };
    const script = [callEach('slow'), callEach('pay'), reply.text('a draft')];
    const { handle, model } = await begin(script, { spec, tools, options: { holdText: true } });
    await started.promise;
    await steerRun(handle, 'Wrong order.', { id: 'm1' });
    await steerRun(handle, 'Wrong order.', { id: 'm1' });
    await failsWith(steerRun(handle, ''), /prompt must be/);
    await failsWith(steerRun(handle, [{ type: 'audio', mimeType: 'audio/ogg', data: 'AAAA' }]), /cannot carry/);
    finish.resolve('done');
    await requestsOf(handle);
    await steerRun(handle, 'Do not pay.');
    await requestsOf(handle);
    await steerRun(handle, 'swordfish');

    expect(await handle.result()).toMatchObject({ cause: 'inputDenied', text: '' });
    const sent = model.requests[2].body.messages;
    expect(sent.filter(({ role }) => role === 'user').map(({ content }) => content)).toEqual([
      'go',
      'Wrong order.',
      'Do not pay.',
    ]);
    expect(toolOutputs(sent)).toEqual(['done', expect.stringMatching(/not run/)]);
    await replays(handle);
  });
});
