import type { WorkflowHandle } from '@temporalio/client';
import type { Outcome } from '../domain/outcome.js';
import type { Answer, PendingRequest } from '../domain/pending.js';
import { ANSWER, type BriefState, type LoopWorkflowState, OUTCOME_KEY, READ, readWhole, STATE } from './contract.js';

/** Where a workflow's run stands, with the requests that it is waiting for, however large. */
export async function stateOf(handle: WorkflowHandle): Promise<LoopWorkflowState> {
  const brief = (): Promise<BriefState> => handle.query<BriefState, [boolean]>(STATE, true);
  const { requestKeys, ...state } = await brief();
  if (!requestKeys) return state;
  const requests: PendingRequest[] = [];
  for (const key of requestKeys) {
    try {
      requests.push(JSON.parse(await readText(handle, key)) as PendingRequest);
    } catch (error) {
      if ((await brief()).requestKeys?.includes(key)) throw error;
      // The request was answered, or expired, while it was being read.
      return stateOf(handle);
    }
  }
  return { ...state, requests };
}

/** Answers a request, as an update. It rejects, and changes nothing, if the id is unknown or used. */
export async function answerRequest(handle: WorkflowHandle, answer: Answer): Promise<void> {
  await handle.executeUpdate(ANSWER, { args: [answer] });
}

/** Waits for the workflow, and gives its run's whole outcome, however large. A worker must be running. */
export async function outcomeOf(handle: WorkflowHandle): Promise<Outcome> {
  await handle.result();
  return JSON.parse(await readText(handle, OUTCOME_KEY)) as Outcome;
}

export function readText(handle: WorkflowHandle, key: string): Promise<string> {
  return readWhole((offset) => handle.query<string, [string, number]>(READ, key, offset));
}
