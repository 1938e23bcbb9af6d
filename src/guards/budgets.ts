import { deadlineOf } from '../machines/budgets/context.js';
import { streakIn } from '../machines/budgets/repeats.js';
import type { LoopContext } from '../machines/context.js';
import { policyIn, scopeOf } from '../machines/scope.js';
import type { GuardArgs } from './guard-args.js';

/** The deadline's timer is not enough: work that never yields to the event loop keeps a timer from firing. */
export function isOutOfTime(context: LoopContext): boolean {
  const deadline = deadlineOf(context);
  return deadline !== undefined && policyIn(context).now() >= deadline.at;
}

function hasSpentTokens({ usage, bounds }: LoopContext): boolean {
  return usage.totalTokens >= (bounds.maxTokens ?? Infinity);
}

function hasSpentMoney({ usage, bounds }: LoopContext): boolean {
  return (usage.cost ?? 0) >= (bounds.maxCost ?? Infinity);
}

/** A run above a member may have spent its budget on the member's siblings. */
function hasAnyRun(hasSpent: (context: LoopContext) => boolean, context: LoopContext): boolean {
  const { leads = [] } = scopeOf(context);
  return hasSpent(context) || leads.some((lead) => hasSpent(lead.getSnapshot().context));
}

function repeatsOf(context: LoopContext): { surplus: number; sinceWarning?: number } {
  const { turns, sinceWarning } = streakIn(context.log, policyIn(context).shape.pollingTools);
  // A fork's budget begins afresh, though its log may end in its original's repeats.
  const own = Math.min(turns, context.turnsThisAttempt);
  return { surplus: own - (context.bounds.maxRepeats ?? Infinity), sinceWarning };
}

export const budgetsGuards = {
  askedForTooManyCalls: ({ context }: GuardArgs): boolean => context.callsRefused > 0,
  isOutOfTime: ({ context }: GuardArgs): boolean => isOutOfTime(context),
  isOutOfTokens: ({ context }: GuardArgs): boolean => hasAnyRun(hasSpentTokens, context),
  isOutOfMoney: ({ context }: GuardArgs): boolean => hasAnyRun(hasSpentMoney, context),
  // The model has its turn after the warning, even if a deploy has just lowered the bound.
  isStuck({ context }: GuardArgs): boolean {
    const { surplus, sinceWarning = 0 } = repeatsOf(context);
    return surplus > 0 && sinceWarning > 0;
  },
  isRepeatingUnwarned({ context }: GuardArgs): boolean {
    const { surplus, sinceWarning } = repeatsOf(context);
    return surplus >= 0 && sinceWarning === undefined;
  },
  isOutOfTurns: ({ context }: GuardArgs): boolean => context.turnsThisAttempt >= context.bounds.maxTurns,
};
