import { optional, someText } from '../../internal/check.js';
import type { ContextPart, LoopContext } from '../context.js';

export interface FallbacksContext {
  /**
   * The place of the fallback in use, if one is. It is not stored: a resume begins with the run's own model, which may
   * have recovered, and under a list that a deploy may have changed.
   */
  fallback?: number;
  /** How many models have been given up on in that turn. */
  givenUp?: { turn: number; count: number };
  /** The fallback that gave the latest reply, if one did. */
  answeredBy?: string;
}

export const fallbacksPart: ContextPart<FallbacksContext> = {
  fresh: () => ({}),
  stored: { answeredBy: optional(someText) },
};

export function modelsGivenUp({ givenUp, turns }: LoopContext): number {
  return givenUp?.turn === turns ? givenUp.count : 0;
}
