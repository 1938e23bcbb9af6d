import type { ContextFrom } from 'xstate';
import { copy, type Fields } from '../../internal/json.js';
import { CHECKPOINT_FORMAT, CHECKPOINT_VERSION, type Checkpoint } from '../../stores/checkpoint.js';
import type { SavedCalls } from '../calls/context.js';
import type { CompactionContext } from '../compaction/context.js';
import type { LoopContext } from '../context.js';
import { CONTEXT_PARTS } from '../context-parts.js';
import type { SavedInbox } from '../inbox/context.js';
import type { LoopMachine } from '../loop-machine.js';
import type { ResumingContext } from '../resuming/context.js';
import { policyIn } from '../scope.js';
import type { SavedStop } from '../stopping/context.js';

/** A checkpoint from the inside: the log, and each feature's stored fields. Those that others read are typed here. */
export interface SavedRun
  extends Checkpoint,
    SavedCalls,
    SavedStop,
    SavedInbox,
    ResumingContext,
    CompactionContext,
    Pick<LoopContext, 'log' | 'usage' | 'turns' | 'attempts' | 'verdict' | 'signOff' | 'jobs' | 'wallMs' | 'budget'> {}

/**
 * The checkpoint of a run, from any snapshot of its actor.
 *
 * @example
 * const resumed = createActor(machine, { input: { checkpoint: toCheckpoint(actor.getSnapshot()) } });
 */
export function toCheckpoint({ context }: { context: ContextFrom<LoopMachine> }): Checkpoint {
  if (!(context?.attempts > 0 && (context as LoopContext).scope?.value)) {
    throw new TypeError("toCheckpoint needs a snapshot of a loop's actor that has begun its run.");
  }
  return copy(checkpointOf(context as LoopContext));
}

/** It shares its data with the context, so it costs the same however long the run is. */
export function checkpointOf(context: LoopContext): SavedRun {
  const { agent, runId, log } = context;
  const now = policyIn(context).now();
  const saved: Fields = { format: CHECKPOINT_FORMAT, version: CHECKPOINT_VERSION, agent, runId, log };
  for (const { stored, save } of CONTEXT_PARTS) {
    for (const field of Object.keys(stored) as (keyof LoopContext)[]) {
      if (context[field] !== undefined) saved[field] = context[field];
    }
    Object.assign(saved, save?.(context, now));
  }
  return saved as unknown as SavedRun;
}
