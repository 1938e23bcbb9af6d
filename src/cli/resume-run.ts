import type { Answer, PendingRequest } from '../domain/pending.js';
import { reopened } from '../machines/resuming/reopen.js';
import { requestsIn } from '../runtime/saved-requests.js';
import type { Io } from './command.js';
import type { ResumeFlags } from './commands/resume.js';
import { UsageError } from './exit.js';
import { budgetIn } from './read-flags.js';
import { withSavedRun } from './saved-run.js';
import { work } from './work.js';

export function resumeRun(runId: string, flags: ResumeFlags, io: Io): Promise<number> {
  return withSavedRun(runId, flags, io, (job, stored) => {
    const checkpoint = reopened(stored);
    const answers = answersIn(flags, requestsIn(checkpoint));
    const hasEnded = Boolean(checkpoint.stop || checkpoint.verdict?.ok);
    if (hasEnded) io.screen.say('This run has ended, so nothing more is done.');
    const given = budgetIn(flags);
    const budget = Object.keys(given).length > 0 ? given : undefined;
    return work({ ...job, hasEnded }, (loop) =>
      loop.resumeStream(runId, { answers, retry: true, budget, signal: io.signal }),
    );
  });
}

function answersIn(
  { approve, refuse, reason, answer, yes, request: ids }: ResumeFlags,
  open: PendingRequest[],
): Answer[] {
  const unknown = ids?.find((id) => !open.some((request) => request.id === id));
  if (unknown) {
    const waiting = open.map(({ id }) => id).join(', ') || 'nothing';
    throw new UsageError(`The request ${unknown} is unknown or already answered; the run waits for ${waiting}.`);
  }
  const chosen = open.filter(({ id }) => ids?.includes(id) ?? true);
  if (approve) return chosen.map(({ id }) => ({ id, ok: true }));
  if (refuse) return chosen.map(({ id }) => ({ id, ok: false, reason }));
  const approvals = chosen.filter(({ kind }) => yes && kind === 'approval').map(({ id }) => ({ id, ok: true }));
  if (answer === undefined) return approvals;
  // Or `--answer no` would approve a command.
  const questions = chosen.filter(({ kind }) => kind !== 'approval');
  if (questions.length === 0) throw new UsageError('The run asks no question; use --approve or --refuse for a call.');
  return [...approvals, ...questions.map(({ id }) => ({ id, ok: true, data: answer }))];
}
