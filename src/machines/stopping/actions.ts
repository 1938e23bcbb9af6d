import { emit } from 'xstate';
import type { ErrorCause, IncompleteCause } from '../../domain/outcome.js';
import { toFault } from '../../internal/fault.js';
import { copy, isRecord } from '../../internal/json.js';
import { withLazyFields } from '../../internal/lazy-fields.js';
import { excerpt } from '../../internal/text.js';
import { policyIn } from '../scope.js';
import type { StateName } from '../state-path.js';
import { act, announce, apply, type LoopAction, type Update } from '../update.js';
import { outcomeAt } from './outcome.js';

/** The action that records why a run stops short. */
export function stop(cause: IncompleteCause): { type: 'stop'; params: { cause: IncompleteCause } } {
  return { type: 'stop', params: { cause } };
}

export function stopShort(cause: IncompleteCause, detail?: string): Update {
  return { set: { stop: detail ? { cause, detail: excerpt(detail, 2000) } : { cause } } };
}

/** Hooks run inside the model and tool actors, and mark their failures with their own name. */
export function stopOnFault(cause: ErrorCause, error: unknown): Update {
  const hook = isRecord(error) && typeof error.hook === 'string' ? error.hook : undefined;
  return { set: { stop: hook ? { cause: 'hook', hook, error: toFault(error) } : { cause, error: toFault(error) } } };
}

const announceState: LoopAction<{ state: StateName }> = emit((_, { state }) => ({ type: 'state', state }));

export const stoppingActions = {
  stop: apply((_context, _event, { cause }: { cause: IncompleteCause }) => stopShort(cause)),
  announceState,
  announceOutcome: act(({ context, self, enqueue }, { state }: { state: StateName }) => {
    // A run that waits for its answers inline has no outcome yet.
    if (state === 'pending' && policyIn(context).shape.waitsInline) return;
    const outcome = () => copy(outcomeAt(state, context, self));
    announce(context, withLazyFields({ type: 'outcome' } as const, { outcome }), enqueue);
  }),
};
