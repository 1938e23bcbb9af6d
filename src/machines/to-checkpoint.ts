import type { ContextFrom } from 'xstate';
import { errorResult } from '../domain/tool-result.js';
import { isActive, isCounted } from '../guards/calls.js';
import { defined } from '../internal/json.js';
import { CHECKPOINT_FORMAT, CHECKPOINT_VERSION, type Checkpoint, type StoredCall } from '../stores/checkpoint.js';
import type { Call, LoopContext } from './context.js';
import type { LoopMachine } from './loop-machine.js';
import { workingMs } from './updates/clock.js';

/**
 * The checkpoint of a run, from any snapshot of its actor. Use this in place of XState's persisted snapshot, which
 * would start running tools again when it is restored.
 *
 * @example
 * const resumed = createActor(machine, { input: { checkpoint: toCheckpoint(actor.getSnapshot()) } });
 */
export function toCheckpoint({ context }: { context: ContextFrom<LoopMachine> }): Checkpoint {
  if (!(context?.attempts > 0))
    throw new TypeError("toCheckpoint needs a snapshot of a loop's actor that has begun its run.");
  return checkpointOf(context as LoopContext, Date.now());
}

export function checkpointOf(context: LoopContext, now: number): Checkpoint {
  const { agent, runId, model, seq, messages, text, calls, toolCalls, failedCallIds, usage, verdict, stop, bounds } =
    context;
  const { turns, turnsThisAttempt, attempts, callsRefused, cutOffs, members, jobs } = context;
  // Calls with no result yet are counted again when the run is resumed.
  const callsRun = context.callsRun - calls.filter((call) => isActive(call) && !isCounted(call)).length;
  return defined({
    format: CHECKPOINT_FORMAT,
    version: CHECKPOINT_VERSION,
    agent,
    runId,
    model,
    seq,
    messages,
    text,
    calls: calls.map(storedForm),
    toolCalls,
    failedCallIds,
    jobs,
    usage,
    spent: {
      turns,
      turnsThisAttempt,
      attempts,
      callsRun,
      callsRefused,
      cutOffs,
      members,
      wallMs: workingMs(context, now),
    },
    verdict,
    stop: stop && { ...stop, bounds: { ...bounds } },
  });
}

// The journal tells what is new by identity, so a call that has not changed must give the same object.
const storedForms = new WeakMap<Call, StoredCall>();

function storedForm(call: Call): StoredCall {
  const stored =
    storedForms.get(call) ??
    defined({ id: call.id, name: call.name, grants: call.grants, member: call.member, ...progressOf(call) });
  storedForms.set(call, stored);
  return stored;
}

type Progress<Each = StoredCall> = Each extends StoredCall ? Omit<Each, 'id' | 'name' | 'grants' | 'member'> : never;

function progressOf(call: Call): Progress {
  if (call.stage === 'settled') return { progress: 'finished', args: call.args, result: call.result };
  if (call.stage === 'suspended') return { progress: 'suspended', request: call.request };
  if (call.stage === 'claimed' || call.stage === 'started' || call.wasInterrupted) return { progress: 'started' };
  if (call.stage === 'invalid') return { progress: 'finished', args: call.args, result: errorResult(call.problem) };
  return { progress: 'waiting' };
}
