import { MAX_TIMER_MS } from '../../internal/check.js';
import type { LoopContext } from '../context.js';
import { tellModel } from '../model/actions.js';
import { policyIn } from '../scope.js';
import { stopShort } from '../stopping/actions.js';
import { act, apply, commit, tellObservers, type Update } from '../update.js';
import { deadlineOf, workingMs } from './context.js';
import { WARNING } from './repeats.js';

function startClock(context: LoopContext): Update {
  const { timeoutMs } = context.bounds;
  const now = policyIn(context).now();
  const timeoutAt = context.timeoutAt ?? (timeoutMs === undefined ? null : now + timeoutMs);
  return { set: { workingSince: now, timeoutAt } };
}

/** `timeoutMs` bounds one call of `run` or `resume`, so it goes on only if that call waits for answers inline. */
function pauseClock(context: LoopContext): Update {
  const { shape, now } = policyIn(context);
  const timeoutAt = shape.waitsInline ? context.timeoutAt : null;
  return { set: { wallMs: workingMs(context, now()), workingSince: null, timeoutAt } };
}

export const budgetsActions = {
  startClock: act(({ context, enqueue }) => {
    commit(context, startClock(context), enqueue);
    tellObservers(context, { type: 'working' }, enqueue);
  }),
  pauseClock: apply(pauseClock),
  watchDeadline: act(({ context, enqueue }) => {
    enqueue.cancel('deadline');
    const deadline = deadlineOf(context);
    if (!deadline) return;
    const delay = Math.min(MAX_TIMER_MS, Math.max(0, deadline.at - policyIn(context).now()));
    enqueue.raise({ type: 'deadline' }, { id: 'deadline', delay });
  }),
  warnOfRepeats: apply((context) => ({ set: tellModel(context, WARNING) })),
  stopAtDeadline: apply((context) => stopShort(deadlineOf(context)?.cause ?? 'timeout')),
};
