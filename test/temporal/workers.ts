import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { agent, createToolkit } from 'loopchart';
import { loopActivities, stateOf } from 'loopchart/temporal';
import { scriptedModel } from 'loopchart/testing';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';

const logger = new DefaultLogger('ERROR');
Runtime.install({ logger, telemetryOptions: { logging: { filter: 'ERROR' } } });

let bundle;
export function workflowBundle() {
  const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));
  bundle ??= bundleWorkflowCode({ workflowsPath, logger });
  return bundle;
}

/** A client of the real server, and workers that last as long as their test. */
export function temporalAt(address) {
  let client;
  let connection;
  beforeAll(async () => {
    client = new Client({ connection: await Connection.connect({ address }) });
    connection = await NativeConnection.connect({ address });
    await workflowBundle();
  }, 120_000);
  afterAll(() => Promise.all([client.connection.close(), connection.close()]));

  const workerOf = async (activities, taskQueue, more) =>
    Worker.create({ connection, taskQueue, activities, workflowBundle: await workflowBundle(), ...more });

  const own = {
    /** One deploy: a worker that stops when `task` is over. It has no cache, so that no workflow waits for it later. */
    during: async (activities, taskQueue, task, more = {}) =>
      (await workerOf(activities, taskQueue, { maxCachedWorkflows: 0, ...more })).runUntil(task),
    work: async (activities, taskQueue = randomUUID()) => {
      const worker = await workerOf(activities, taskQueue);
      const running = worker.run();
      onTestFinished(() => (worker.shutdown(), running));
      return taskQueue;
    },
    start: (taskQueue, input, workflow = 'loopWorkflow') =>
      client.workflow.start(workflow, {
        taskQueue,
        workflowId: randomUUID(),
        args: [{ prompt: 'go', ...input }],
      }),
    /** Starts a run of the agent `a`, with a scripted model and a worker of its own. The step `elsewhere` has another. */
    begin: async (script, { spec = {}, tools = [], options = {}, input = {}, elsewhere } = {}) => {
      const model = scriptedModel(script);
      const toolkit = await createToolkit({ extraTools: tools });
      const version = () => loopActivities(agent('a', spec), { ...model.options, ...options }, toolkit);
      const name = `loopchart.a.${elsewhere}`;
      const queue = await own.work({ ...version(), ...(elsewhere && { [name]: version()[name] }) });
      return { model, queue, handle: await own.start(queue, { agent: 'a', ...input }) };
    },
    /** One for each execution of a workflow that has ended. */
    historiesOf: async ({ workflowId, firstExecutionRunId }) => {
      const histories = [];
      for (let runId = firstExecutionRunId; runId; ) {
        histories.push(await client.workflow.getHandle(workflowId, runId).fetchHistory());
        runId = histories.at(-1).events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
      }
      return histories;
    },
  };
  return own;
}

export const payloadsOf = (history) =>
  JSON.stringify(history, (key, value) => (key === 'data' ? Buffer.from(value, 'base64').toString() : value));

export const failsWith = (promise, message) =>
  expect(promise).rejects.toMatchObject({ cause: { message: expect.stringMatching(message) } });

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

export const requestsOf = (handle) =>
  eventually(async () => {
    const { state, requests } = await stateOf(handle);
    expect(state).toBe('pending');
    return requests;
  });
