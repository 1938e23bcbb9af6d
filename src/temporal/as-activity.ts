import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import { toFault } from '../internal/fault.js';
import { readText } from './client.js';
import { type Parcel, PIECE, type Settled, SLICE_CHARS } from './contract.js';

/** What a step gets beside its input. */
export interface StepContext {
  signal: AbortSignal;
  /** Names the workflow's execution. */
  execution: string;
  /** An earlier attempt at this step was interrupted. */
  isRepeat: boolean;
  read(key: string): Promise<unknown>;
}

const HEARTBEATS_PER_TIMEOUT = 4;

/** Makes an activity of a step: it opens the parcel, keeps the heartbeat going, and sends the result back. */
export function asActivity<Input>(
  step: (input: Input, ctx: StepContext) => unknown,
): (parcel: Parcel) => Promise<Parcel> {
  return async (parcel) => {
    const context = Context.current();
    const { info, cancellationSignal: signal } = context;
    const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
    const workflow = (): WorkflowHandle => context.client.workflow.getHandle(workflowId, runId);
    const read = async (key: string): Promise<unknown> =>
      JSON.parse(await context.client.withAbortSignal(signal, () => readText(workflow(), key)));
    // A heartbeat is also how an activity learns that it is cancelled.
    const heart = setInterval(() => context.heartbeat(), (info.heartbeatTimeoutMs ?? 10_000) / HEARTBEATS_PER_TIMEOUT);
    try {
      const input = ('text' in parcel ? JSON.parse(parcel.text) : await read(parcel.key)) as Input;
      const settled = await settle(() => step(input, { signal, execution: runId, isRepeat: info.attempt > 1, read }));
      // A worker that is shutting down aborts its steps, and another worker should take them up.
      signal.throwIfAborted();
      const text = JSON.stringify(settled);
      if (text.length <= SLICE_CHARS) return { text };
      const key = `${info.activityId}.${info.attempt}`;
      for (let index = 0; index * SLICE_CHARS < text.length; index++) {
        await workflow().signal(PIECE, key, index, text.slice(index * SLICE_CHARS, (index + 1) * SLICE_CHARS));
      }
      return { key };
    } finally {
      clearInterval(heart);
    }
  };
}

async function settle(step: () => unknown): Promise<Settled> {
  try {
    return { value: await step() };
  } catch (error) {
    return { failure: error instanceof Error ? toFault(error) : error };
  }
}
