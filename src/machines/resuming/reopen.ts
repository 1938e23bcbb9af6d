import { defined } from '../../internal/json.js';
import type { Budget } from '../budgets/context.js';
import type { LoopContext } from '../context.js';
import { CALL_FOR_REAL, tellModel } from '../model/actions.js';
import { checkSaved } from '../saving/read-checkpoint.js';
import type { SavedRun } from '../saving/to-checkpoint.js';
import { canGoOnAfter } from './context.js';

/**
 * A run as `retry` finds it: as it stood when it was stopped, under its new budget. The results that the stop gave to
 * open calls are taken back, since no model has read them, and the run goes on as it would after a crash.
 */
export function reopened(saved: SavedRun, given?: Budget): SavedRun {
  const { stop, unclosed, ...run } = saved;
  if (stop && !canGoOnAfter(stop.cause)) return saved;
  const { logLength, ...open } = unclosed ?? {};
  const budget = given ? { ...saved.budget, ...defined(given) } : saved.budget;
  return checkSaved(defined({ ...run, ...open, budget, log: saved.log.slice(0, logLength) }));
}

/** Forgets what would only stop a reopened run again, though its cause has passed. */
export function freshStart(context: LoopContext): Partial<LoopContext> {
  const { callsRun, bounds, callsAsText, hasFinalReply } = context;
  return {
    ...(callsRun < (bounds.maxToolCalls ?? Infinity) && { callsRefused: 0 }),
    // A call that was written as text is no final reply.
    ...(callsAsText > 0 && hasFinalReply && { callsAsText: 0, ...tellModel(context, CALL_FOR_REAL) }),
  };
}
