import { ERROR_CAUSES, type ErrorCause, INCOMPLETE_CAUSES, type IncompleteCause } from '../../domain/outcome.js';
import { anObject, aString, oneOf, optional, shape } from '../../internal/check.js';
import type { Fault } from '../../internal/fault.js';
import type { Bounds } from '../budgets/context.js';
import type { ContextPart } from '../context.js';

/** Why a run is ending. The reached state's `meta` puts it into words. */
export type Stop = { cause: IncompleteCause; detail?: string } | { cause: ErrorCause; error: Fault; hook?: string };

export interface StoppingContext {
  stop?: Stop;
}

export interface SavedStop {
  /** A finished run keeps the bounds that it ended under, so that its outcome stays the same. */
  stop?: Stop & { bounds: Bounds };
}

const aCause = oneOf([...INCOMPLETE_CAUSES, ...ERROR_CAUSES]);

export const stoppingPart: ContextPart<StoppingContext, SavedStop> = {
  fresh: () => ({}),
  stored: {
    stop: optional(
      shape({ cause: aCause, bounds: anObject, detail: aString, error: anObject, hook: aString }, ['cause', 'bounds']),
    ),
  },
  save: ({ stop, bounds }) => (stop ? { stop: { ...stop, bounds } } : {}),
  restore({ stop }, context) {
    if (!stop) return {};
    const { bounds, ...why } = stop;
    return { stop: why, bounds: { ...context.bounds, ...bounds } };
  },
};
