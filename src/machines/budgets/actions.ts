import { MAX_TIMER_MS } from '../../internal/check.js';
import type { LoopContext } from '../context.js';
import { tellModel } from '../model/actions.js';
import { policyIn } from '../scope.js';
import { stopShort } from '../stopping/actions.js';
import { act, apply, commit, tellObservers, type Update } from '../update.js';
import { workingMs } from './context.js';
import { WARNING } from './repeats.js';

function startClock(context: LoopContext): Update {
  const { bounds, wallMs } = context;
  const now = policyIn(context).now();
  const timeoutAt = context.timeoutAt ?? (bounds.timeoutMs === undefined ? null : now + bounds.timeoutMs);
  const wallAt = now + (bounds.maxWallMs ?? Infinity) - wallMs;
  return { set: { workingSince: now, timeoutAt, deadline: earliest(wallAt, timeoutAt) } };
}

/** `timeoutMs` bounds one call of `run` or `resume`, so it goes on only if that call waits for answers inline. */
function pauseClock(context: LoopContext): Update {
  const { shape, now } = policyIn(context);
  const timeoutAt = shape.waitsInline ? context.timeoutAt : null;
  return {
    set: { wallMs: workingMs(context, now()), workingSince: null, timeoutAt, deadline: earliest(Infinity, timeoutAt) },
  };
}

function earliest(wallAt: number, timeoutAt: number | null): LoopContext['deadline'] {
  if (timeoutAt !== null && timeoutAt < wallAt) return { at: timeoutAt, cause: 'timeout' };
  return wallAt === Infinity ? null : { at: wallAt, cause: 'maxWallMs' };
}

export const budgetsActions = {
  startClock: act(({ context, enqueue }) => {
    commit(context, startClock(context), enqueue);
    tellObservers(context, { type: 'working' }, enqueue);
  }),
  pauseClock: apply(pauseClock),
  watchDeadline: act(({ context, enqueue }) => {
    enqueue.cancel('deadline');
    if (!context.deadline) return;
    const delay = Math.min(MAX_TIMER_MS, Math.max(0, context.deadline.at - policyIn(context).now()));
    enqueue.raise({ type: 'deadline' }, { id: 'deadline', delay });
  }),
  warnOfRepeats: apply((context) => ({ set: tellModel(context, WARNING) })),
  stopAtDeadline: apply(({ deadline }) => stopShort(deadline?.cause ?? 'timeout')),
};
