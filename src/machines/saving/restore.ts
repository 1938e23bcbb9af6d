import { type Answer, anAnswer, type PendingRequest } from '../../domain/pending.js';
import { openRequests } from '../../guards/approvals.js';
import { listOf } from '../../internal/check.js';
import { ResumeError } from '../../stores/resume-error.js';
import { readLog } from '../../transcript/log.js';
import { checkBounds } from '../budgets/bounded.js';
import type { LoopContext } from '../context.js';
import { CONTEXT_PARTS } from '../context-parts.js';
import type { ResumeInput } from '../events.js';
import type { Policy } from '../policy.js';
import { freshStart, reopened } from '../resuming/reopen.js';
import { scopeOf } from '../scope.js';
import { readCheckpoint } from './read-checkpoint.js';
import type { SavedRun } from './to-checkpoint.js';

/** The context of a run that goes on from a checkpoint. It throws, before anything happens, if the run cannot. */
export function restoredContext(
  fresh: LoopContext,
  { checkpoint, answers = [], retry, budget }: ResumeInput,
): LoopContext {
  const { policy, checked, isCarried } = scopeOf(fresh);
  if (budget && !retry) throw new TypeError('A `budget` has no effect without `retry: true`; add that, or remove it.');
  const given = checked === checkpoint ? checked : readCheckpoint(checkpoint, fresh.agent);
  const saved = retry ? reopened(given, budget) : given;
  checkMembers(saved, policy);
  const { format: _, version: __, ...fields } = saved;
  const { transcript, open } = readLog(saved.log);
  const interrupted = retry && given.stop ? 'when the run stopped' : 'by a crash';
  // Each part puts right those of its fields whose stored form differs.
  const context = { ...fresh, ...fields, ...transcript } as unknown as LoopContext;
  for (const { restore } of CONTEXT_PARTS) Object.assign(context, restore?.(saved, context, { open, interrupted }));
  if (retry && !context.stop) Object.assign(context, freshStart(context));
  if (!context.hadEnded && !isCarried) checkBounds(context.bounds, context.model, policy);
  listOf(anAnswer)(answers, 'answers');
  refuseUnknown(answers, openRequests(context), 'run');
  return context;
}

/** Going on without a paused member would throw its work and its requests away. */
function checkMembers({ calls, agent }: SavedRun, { memberNames }: Policy): void {
  for (const { member, progress } of Object.values(calls)) {
    const name = member?.checkpoint?.agent;
    if (name === undefined || progress === 'started' || memberNames.includes(name)) continue;
    const message =
      `The run has the paused member "${name}", which "${agent}" cannot reach here; ` +
      'resume with agent.resume and the same team.';
    throw new ResumeError('otherAgent', message);
  }
}

export function refuseUnknown(answers: readonly Answer[], requests: PendingRequest[], waiter: 'run' | 'thread'): void {
  const ids = requests.map(({ id }) => id);
  const open = new Set(ids);
  const unknown = answers.find(({ id }) => !open.delete(id));
  if (!unknown) return;
  const waiting = `waits for ${ids.join(', ') || 'no answer'}`;
  const message = `The request "${unknown.id}" is unknown or already answered; the ${waiter} ${waiting}.`;
  throw new ResumeError('unknownRequest', message);
}
