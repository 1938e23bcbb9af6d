import { anAmount } from '../../internal/check.js';
import type { ContextPart, LoopContext } from '../context.js';

/** The numbers that bound a run. One that is absent does not apply. */
export interface Bounds {
  maxAttempts: number;
  maxTurns: number;
  maxTokens?: number;
  maxToolCalls?: number;
  maxWallMs?: number;
  timeoutMs?: number;
  maxDepth: number;
  maxChildren?: number;
  maxConcurrent?: number;
  retries: number;
  retryBaseMs: number;
  toolConcurrency: number;
}

export interface BudgetsContext {
  bounds: Bounds;
  /** When this actor began its part of the run. */
  startedAt: number;
  /** Working time up to `workingSince`, which is null while the run waits. */
  wallMs: number;
  workingSince: number | null;
  timeoutAt: number | null;
  deadline: { at: number; cause: 'maxWallMs' | 'timeout' } | null;
}

export const budgetsPart: ContextPart<BudgetsContext> = {
  fresh: ({ policy }) => ({
    bounds: policy.bounds,
    startedAt: policy.now(),
    wallMs: 0,
    workingSince: null,
    timeoutAt: null,
    deadline: null,
  }),
  stored: { wallMs: anAmount },
  save: (context, now) => ({ wallMs: workingMs(context, now) }),
};

/** The time that counts against `maxWallMs`: all of the run's, less its waits for an answer. */
export function workingMs({ wallMs, workingSince }: LoopContext, now: number): number {
  return wallMs + Math.max(0, now - (workingSince ?? now));
}
