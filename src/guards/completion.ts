import { isRecord } from '../internal/json.js';
import type { LoopContext } from '../machines/context.js';
import type { GuardArgs } from './guard-args.js';

/** The attempt under way has had its verdict, and passed. */
export function hadPassed({ verdict, attempts, stop }: LoopContext): boolean {
  return verdict?.attempt === attempts && verdict.ok && !stop;
}

/** The model has given its final reply, and has no job left to hear of. */
export function hasFinalReply(context: LoopContext): boolean {
  return context.hasFinalReply && context.jobs.length === 0;
}

export const completionGuards = {
  // Only `ok: true` passes, whatever a provided actor gives.
  hasPassed: ({ event }: GuardArgs): boolean => event.type === 'xstate.done.actor.verify' && event.output?.ok === true,
  asksForSignOff: ({ event }: GuardArgs): boolean =>
    event.type === 'xstate.done.actor.verify' && isRecord(event.output) && isRecord(event.output.pending),
  hasAttemptsLeft: ({ context }: GuardArgs): boolean => context.attempts < context.bounds.maxAttempts,

  // These place a run that goes on from a checkpoint.
  hadPassed: ({ context }: GuardArgs): boolean => hadPassed(context),
  hadFailed: ({ context: { verdict, attempts, bounds } }: GuardArgs): boolean =>
    verdict?.attempt === attempts && !verdict.ok && attempts < bounds.maxAttempts,
  hasFinalReply: ({ context }: GuardArgs): boolean => hasFinalReply(context),
};
