import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import { toFault } from '../internal/fault.js';
import { readText } from './client.js';
import { type Outdated, type Parcel, PIECE, type Place, type Settled, SLICE_CHARS } from './contract.js';

/** What a step knows of its activity. */
export interface Task {
  signal: AbortSignal;
  /** Names the workflow's execution. */
  execution: string;
  /** An earlier attempt at this step was interrupted. */
  isRepeat: boolean;
  /** Only the chart's steps have one, and not those that an older release asked for. */
  place?: Place;
  input<Input>(): Promise<Input>;
  /** Reads a value that this execution holds, or an earlier one. */
  read<Value>(key: string, execution?: string): Promise<Value>;
}

export type Activity = (parcel: Parcel & Pick<Task, 'place'>) => Promise<Parcel>;

const HEARTBEATS_PER_TIMEOUT = 4;

/** Makes an activity of a step: it opens the parcel, keeps the heartbeat going, and sends the result back. */
export function asActivity(step: (task: Task) => Promise<Settled>): Activity {
  return async (parcel) => {
    const context = Context.current();
    const { info, cancellationSignal: signal } = context;
    const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
    const workflow = (execution = runId): WorkflowHandle => context.client.workflow.getHandle(workflowId, execution);
    const read = async <Value>(key: string, execution?: string): Promise<Value> =>
      JSON.parse(await context.client.withAbortSignal(signal, () => readText(workflow(execution), key))) as Value;
    const input = async <Input>(): Promise<Input> =>
      'text' in parcel ? (JSON.parse(parcel.text) as Input) : read<Input>(parcel.key);
    // A heartbeat is also how an activity learns that it is cancelled.
    const heart = setInterval(() => context.heartbeat(), (info.heartbeatTimeoutMs ?? 10_000) / HEARTBEATS_PER_TIMEOUT);
    try {
      const settled = await step({
        signal,
        execution: runId,
        isRepeat: info.attempt > 1 || parcel.place?.isRepeat === true,
        place: parcel.place,
        input,
        read,
      });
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

/** Makes data of what a step's own work gives or throws. */
export async function settle(step: () => unknown): Promise<Exclude<Settled, Outdated>> {
  try {
    return { value: await step() };
  } catch (error) {
    return { failure: error instanceof Error ? toFault(error) : error };
  }
}
