import { workflowInfo } from '@temporalio/workflow';
import type { LoopContext } from '../../machines/context.js';

const MB = 2 ** 20;
const MAX_GROWTH_BYTES = 8 * MB;
/** The next execution's history begins with the log, and needs room to grow. */
const MAX_CARRIED_BYTES = 30 * MB;
/** Temporal terminates a workflow at 51,200 events or 50 MB, and a turn must fit in between. */
const FULL = { events: 48_000, bytes: 42 * MB };

/** Says whether to continue as new: the history has grown much since this call, and the run can be carried. */
export function watchGrowth(maxEvents: number): (context: LoopContext) => boolean {
  const { historyLength: events, historySize: bytes } = workflowInfo();
  let isTooLarge = false;
  return ({ log }) => {
    const { historyLength, historySize } = workflowInfo();
    if (isTooLarge || (historyLength - events < maxEvents && historySize - bytes < MAX_GROWTH_BYTES)) return false;
    // It travels as JSON text inside JSON.
    isTooLarge = new TextEncoder().encode(JSON.stringify(JSON.stringify(log))).length > MAX_CARRIED_BYTES;
    return !isTooLarge;
  };
}

/** Fails the next model call of a run that could not continue as new, so that it ends with an outcome. */
export function checkRoom(): void {
  const { historyLength, historySize } = workflowInfo();
  if (historyLength < FULL.events && historySize < FULL.bytes) return;
  const message =
    `the workflow's history is nearly full, at ${historyLength} events and ${Math.round(historySize / MB)} MB; ` +
    `only loopWorkflow continues as new, and only with a log of up to ${MAX_CARRIED_BYTES / MB} MB`;
  throw Object.assign(new Error(message), { code: 'history_full' });
}
