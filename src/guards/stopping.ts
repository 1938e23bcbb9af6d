import { ERROR_CAUSES } from '../domain/outcome.js';
import { fieldsOf } from '../internal/json.js';
import { deadlineOf } from '../machines/budgets/context.js';
import type { LoopContext } from '../machines/context.js';
import type { MachineEvent } from '../machines/events.js';
import { hadPassed } from './completion.js';
import type { GuardArgs } from './guard-args.js';

export function errorIn(event: MachineEvent): unknown {
  return 'error' in event ? event.error : undefined;
}

/** Hooks run inside the model and tool actors, and mark their failures with their own name. */
export function isHookFault(error: unknown): boolean {
  return fieldsOf(error).hook !== undefined;
}

export function hasFault({ stop }: LoopContext): boolean {
  return ERROR_CAUSES.some((cause) => cause === stop?.cause);
}

/** The ending is decided, though it may still be on its way to the store. */
export function hasEnded(context: LoopContext): boolean {
  return context.stop !== undefined || hadPassed(context);
}

export const stoppingGuards = {
  isUnderWay: ({ context }: GuardArgs): boolean => !hasEnded(context),
  hasDeadline: ({ context }: GuardArgs): boolean => deadlineOf(context) !== undefined && !hasEnded(context),
  hasStopped: ({ context }: GuardArgs): boolean => context.stop !== undefined,
  hasFault: ({ context }: GuardArgs): boolean => hasFault(context),
};
