import type { WorkflowHandle } from '@temporalio/client';
import type { Outcome } from '../domain/outcome.js';
import type { Answer } from '../domain/pending.js';
import { ANSWER, type LoopWorkflowState, OUTCOME_KEY, READ, readWhole, STATE } from './contract.js';

/** Where a workflow's run stands, with the requests that it is waiting for. */
export function stateOf(handle: WorkflowHandle): Promise<LoopWorkflowState> {
  return handle.query(STATE);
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
