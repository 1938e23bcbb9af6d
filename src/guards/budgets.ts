import type { LoopContext } from '../machines/context.js';
import type { GuardArgs } from './guard-args.js';

/** The deadline's timer is not enough: work that never yields to the event loop keeps a timer from firing. */
export function isOutOfTime({ deadline, scope }: LoopContext): boolean {
  return deadline !== null && scope.value.policy.now() >= deadline.at;
}

function hasSpentTokens({ usage, bounds }: LoopContext): boolean {
  return usage.totalTokens >= (bounds.maxTokens ?? Infinity);
}

/** A run above a member may have spent its tokens on the member's siblings. */
function isOutOfTokens(context: LoopContext): boolean {
  const { leads = [] } = context.scope.value;
  return hasSpentTokens(context) || leads.some((lead) => hasSpentTokens(lead.getSnapshot().context));
}

export const budgetsGuards = {
  askedForTooManyCalls: ({ context }: GuardArgs): boolean => context.callsRefused > 0,
  isOutOfTime: ({ context }: GuardArgs): boolean => isOutOfTime(context),
  isOutOfTokens: ({ context }: GuardArgs): boolean => isOutOfTokens(context),
  isOutOfTurns: ({ context }: GuardArgs): boolean => context.turnsThisAttempt >= context.bounds.maxTurns,
};
