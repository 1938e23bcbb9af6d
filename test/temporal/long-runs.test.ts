import { Worker } from '@temporalio/worker';
import { answerRequest, outcomeOf, stateOf, steerRun } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { pageOf, reader } from '../compaction/job.js';
import { windowedModel } from '../compaction/server.js';
import { describeWith } from '../live/services.js';
import { callEach, deferred, tool, toolOutputs } from '../support/loop.js';
import { eventually, failsWith, payloadsOf, requestsOf, temporalAt, workflowBundle } from './workers.js';

vi.setConfig({ testTimeout: 120_000 });

describeWith('temporal', 'a long run in a workflow', (address) => {
  const { begin, historiesOf, start } = temporalAt(address);

  it('continues as new, with a log past the payload limit, its context, its call keys and its budget', async () => {
    const keys = [];
    const step = tool('step', (_, { callKey, run }) => {
      keys.push(`${callKey} ${run.context} ${run.calls.length}`);
      return keys.length === 1 ? '語'.repeat(800_000) : 'stepped';
    });
    const { handle, model } = await begin(() => callEach('step'), {
      tools: [step],
      options: { maxTurns: 8, contextFor: (name) => name },
      input: { maxHistoryEvents: 50, contextData: 'ann' },
    });
    const { cause, runId, result } = await outcomeOf(handle);
    expect([cause, runId, model.requests.length]).toEqual(['maxTurns', handle.firstExecutionRunId, 8]);
    expect(keys).toEqual(Array.from({ length: 8 }, (_, turn) => `${runId}.${turn}.0 ann ${turn}`));
    expect(toolOutputs(result.messages)[0]).toHaveLength(800_000);

    const histories = await historiesOf(handle);
    expect(histories.length).toBeGreaterThan(2);
    for (const history of histories) await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, history);
  });

  it('keeps open requests and a message that it has yet to read', async () => {
    const [started, finish] = [deferred(), deferred()];
    const tools = [
      tool('look', () => 'seen'),
      tool('pay', () => 'paid', { needsApproval: true }),
      tool('slow', () => (started.resolve(), finish.promise)),
    ];
    const looks = Array(16).fill({ name: 'look' });
    const script = [
      reply.calls([...looks, { name: 'pay', args: { note: 'x'.repeat(300_000) } }]),
      reply.calls([...looks, { name: 'slow' }]),
      reply.text('ok'),
    ];
    const { handle, model } = await begin(script, { tools, input: { maxHistoryEvents: 50 }, elsewhere: 'carryOver' });
    await eventually(async () => expect((await handle.describe()).runId).not.toBe(handle.firstExecutionRunId));
    expect(await stateOf(handle)).toMatchObject({ turns: 1, requests: [{ call: { name: 'pay' } }] });
    await answerRequest(handle, { id: (await requestsOf(handle))[0].id, ok: true });
    await started.promise;
    await steerRun(handle, 'Hurry.');
    finish.resolve('done');

    const { status, result } = await outcomeOf(handle);
    expect([status, toolOutputs(result.messages).filter((output) => output === 'paid').length]).toEqual(['done', 1]);
    expect(model.requests[2].body.messages.at(-1).content).toBe('Hurry.');
    expect((await historiesOf(handle)).length).toBeGreaterThan(2);
  });

  it('compacts, and carries its summary and the images of its tools on', async () => {
    const window = 4000;
    const turn = (index) =>
      index < 14
        ? reply.calls([{ name: 'read', args: { page: index } }], { text: pageOf(index, 1200) })
        : reply.text('ok');
    const model = windowedModel({ window, turn });
    const parts = [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }];
    const { handle } = await begin([], {
      tools: [reader(({ page }) => ({ output: 'read', ...(page === 13 && { parts }) }))],
      options: { ...model.options, maxTurns: 20, compaction: { windowTokens: window } },
      input: { maxHistoryEvents: 100 },
    });
    const { status, result } = await outcomeOf(handle);
    expect([status, toolOutputs(result.messages).length, model.of('refused')]).toEqual(['done', 14, []]);
    const { prompt } = model.calls.at(-1);
    expect(['The work so far.', 'base64,AAAA', 'page 0 begins'].map((text) => prompt.includes(text))).toEqual([
      true,
      true,
      false,
    ]);
    expect((await historiesOf(handle)).length).toBeGreaterThan(1);
  });

  it('stays with its fallback, adds up the cost, and is stopped when it is stuck', async () => {
    const apiKey = 'sk-spare-0123456789';
    const spare = scriptedModel(() => ({ ...callEach('look'), usage: { promptTokens: 1e6, completionTokens: 0 } }));
    const fallbacks = [{ model: 'spare', baseUrl: 'http://spare.invalid/v1', apiKey, fetch: spare.options.fetch }];
    const price = { input: 2, output: 2 };
    const { handle, model } = await begin([reply.httpError(503, 'Down.')], {
      spec: { budget: { maxRepeats: 3, maxCost: 100 } },
      tools: [tool('look', () => 'seen')],
      options: { retries: 0, fallbacks, prices: { scripted: price, spare: price } },
      input: { maxHistoryEvents: 50 },
    });
    expect(await outcomeOf(handle)).toMatchObject({ cause: 'stuck', result: { model: 'spare', usage: { cost: 10 } } });
    const histories = await historiesOf(handle);
    expect([model.requests.length, histories.length > 1, payloadsOf(histories).includes(apiKey)]).toEqual([
      1,
      true,
      false,
    ]);
  });

  it('refuses maxHistoryEvents in a workflow that it cannot continue', async () => {
    const { queue } = await begin([reply.text('ok')]);
    const handle = await start(queue, { agent: 'a', maxHistoryEvents: 50 }, 'twoLoops');
    await failsWith(handle.result(), /maxHistoryEvents has no effect/);
  });
});
