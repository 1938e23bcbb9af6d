import { ERROR_CAUSES } from '../domain/outcome.js';
import type { LoopContext } from '../machines/context.js';

/** Whether the attempt under way has had its verdict. */
function isJudged({ verdict, attempts }: LoopContext): boolean {
  return verdict?.attempt === attempts;
}

export function hasPassed(context: LoopContext): boolean {
  return isJudged(context) && context.verdict?.ok === true && !context.stop;
}

export function hasAttemptsLeft({ attempts, bounds }: LoopContext): boolean {
  return attempts < bounds.maxAttempts;
}

export function canTryAgain(context: LoopContext): boolean {
  return isJudged(context) && context.verdict?.ok === false && hasAttemptsLeft(context);
}

/** The model has answered, and the answer awaits its verdict or has had it. */
export function hasAnswered({ messages, calls, jobs }: LoopContext): boolean {
  return calls.length === 0 && jobs.length === 0 && messages.at(-1)?.role === 'assistant';
}

export function haveJobsEnded({ jobs }: LoopContext): boolean {
  return jobs.every((job) => job.result);
}

export function hasFault({ stop }: LoopContext): boolean {
  return ERROR_CAUSES.some((cause) => cause === stop?.cause);
}

/** The ending is decided, though it may still be on its way to the store. */
export function hasEnded(context: LoopContext): boolean {
  return context.stop !== undefined || hasPassed(context);
}
