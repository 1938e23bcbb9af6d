import { aDuration, anAmount, anIntegerFrom, type Check, optional, shape } from '../../internal/check.js';
import type { ContextPart, LoopContext } from '../context.js';
import { aCost } from './prices.js';

/** What a run may spend. */
export interface Budget {
  /** Model round trips in each attempt; 10 by default. */
  maxTurns?: number;
  /** Tokens in the whole run. No request starts once they are spent. */
  maxTokens?: number;
  /** The cost of the whole run, by `options.prices`. No request starts once it is spent. */
  maxCost?: number;
  /** Turns in a row that only repeat earlier calls with the same results. The model is then warned, and one more stops it. */
  maxRepeats?: number;
  /** Executed tool calls in the whole run. */
  maxToolCalls?: number;
  /** Working time of the whole run. */
  maxWallMs?: number;
  /** Levels of members below this agent; 3 by default. */
  maxDepth?: number;
  /** Members that this agent, and each one below it, may start in a run. */
  maxChildren?: number;
  /** Members that this agent, and each one below it, may have at work at once. */
  maxConcurrent?: number;
}

export const aBudget: Check = shape({
  maxTurns: anIntegerFrom(1),
  maxTokens: anIntegerFrom(0),
  maxCost: aCost,
  maxRepeats: anIntegerFrom(1),
  maxToolCalls: anIntegerFrom(0),
  maxWallMs: aDuration,
  maxDepth: anIntegerFrom(0),
  maxChildren: anIntegerFrom(0),
  maxConcurrent: anIntegerFrom(1),
});

/** The numbers that bound a run. One that is absent does not apply. */
export interface Bounds extends Budget {
  maxAttempts: number;
  maxTurns: number;
  maxDepth: number;
  timeoutMs?: number;
  retries: number;
  retryBaseMs: number;
  toolConcurrency: number;
}

export interface BudgetsContext {
  bounds: Bounds;
  /** The bounds that a `retry` has replaced, for the rest of the run. */
  budget?: Budget;
  /** When this actor began its part of the run. */
  startedAt: number;
  /** Working time up to `workingSince`, which is null while the run waits. */
  wallMs: number;
  workingSince: number | null;
  timeoutAt: number | null;
}

export const budgetsPart: ContextPart<BudgetsContext> = {
  fresh: ({ policy }) => ({
    bounds: policy.bounds,
    startedAt: policy.now(),
    wallMs: 0,
    workingSince: null,
    timeoutAt: null,
  }),
  stored: { wallMs: anAmount, budget: optional(aBudget) },
  save: (context, now) => ({ wallMs: workingMs(context, now) }),
  restore: ({ budget }, { bounds }) => ({ bounds: { ...bounds, ...budget } }),
};

/** The time that counts against `maxWallMs`: all of the run's, less its waits for an answer. */
export function workingMs({ wallMs, workingSince }: LoopContext, now: number): number {
  return wallMs + Math.max(0, now - (workingSince ?? now));
}

/** When the run will be out of time, if it ever will, and by which bound. */
export function deadlineOf(context: LoopContext): { at: number; cause: 'maxWallMs' | 'timeout' } | undefined {
  const { bounds, wallMs, workingSince, timeoutAt } = context;
  const wallAt = (workingSince ?? Infinity) + (bounds.maxWallMs ?? Infinity) - wallMs;
  if (timeoutAt !== null && timeoutAt < wallAt) return { at: timeoutAt, cause: 'timeout' };
  return wallAt === Infinity ? undefined : { at: wallAt, cause: 'maxWallMs' };
}
