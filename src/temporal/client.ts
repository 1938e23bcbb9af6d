import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowHandle } from '@temporalio/client';
import type { Outcome } from '../domain/outcome.js';
import type { Answer, PendingRequest } from '../domain/pending.js';
import type { Prompt } from '../transcript/prompt.js';
import {
  ANSWER,
  type BriefState,
  type LoopWorkflowState,
  MESSAGE,
  OUTCOME_KEY,
  READ,
  SLICE_CHARS,
  STATE,
} from './contract.js';

const POLL_MS = 200;

/** Where a workflow's run stands, with the requests that it is waiting for, however large. */
export async function stateOf(handle: WorkflowHandle): Promise<LoopWorkflowState> {
  const brief = (): Promise<BriefState> => handle.query<BriefState, [boolean]>(STATE, true);
  const { requestKeys, isContinuing, ...state } = await brief();
  if (!requestKeys) return state;
  if (isContinuing) return sleep(POLL_MS).then(() => stateOf(handle));
  const requests: PendingRequest[] = [];
  for (const key of requestKeys) {
    try {
      requests.push(JSON.parse(await readText(handle, key)) as PendingRequest);
    } catch (error) {
      const now = await brief();
      if (now.requestKeys?.includes(key) && !now.isContinuing) throw error;
      // The request was answered or expired, or the workflow continued as new, while it was being read.
      return stateOf(handle);
    }
  }
  return { ...state, requests };
}

/** Answers a request, as an update. It rejects, and changes nothing, if the id is unknown or used or the `args` are invalid. */
export async function answerRequest(handle: WorkflowHandle, answer: Answer): Promise<void> {
  await handle.executeUpdate(ANSWER, { args: [answer] });
}

/**
 * Sends a message to a run under way, which reads it before its next model call. It rejects if the run cannot take it.
 * A message whose `id` the run already has is not delivered again.
 *
 * @example
 * await steerRun(handle, 'Stop, that is the wrong order.');
 */
export async function steerRun(handle: WorkflowHandle, prompt: Prompt, { id }: { id?: string } = {}): Promise<void> {
  await handle.executeUpdate(MESSAGE, { args: [{ prompt, id }] });
}

/** Waits for the workflow, and gives its run's whole outcome, however large. A worker must be running. */
export async function outcomeOf(handle: WorkflowHandle): Promise<Outcome> {
  await handle.result();
  return JSON.parse(await readText(handle, OUTCOME_KEY)) as Outcome;
}

/** Reads a text that a workflow holds, a slice at a time. */
export async function readText(handle: WorkflowHandle, key: string): Promise<string> {
  let text = '';
  for (;;) {
    const slice = await handle.query<string, [string, number]>(READ, key, text.length);
    text += slice;
    if (slice.length < SLICE_CHARS) return text;
  }
}
