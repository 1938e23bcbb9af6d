import { type Answer, anAnswer } from '../../domain/pending.js';
import { errorResult, INTERRUPTED } from '../../domain/tool-result.js';
import { isCounted } from '../../guards/calls.js';
import { openRequests } from '../../guards/requests.js';
import { listOf } from '../../internal/check.js';
import { defined } from '../../internal/json.js';
import type { Checkpoint, StoredCall } from '../../stores/checkpoint.js';
import { readCheckpoint } from '../../stores/read-checkpoint.js';
import { ResumeError } from '../../stores/resume-error.js';
import type { Call, LoopContext, Stop } from '../context.js';
import type { ResumeInput } from '../events.js';
import type { Policy } from '../policy.js';
import { modelsArgs, recordAnswer } from './requests.js';
import { inSequence, type Update } from './update.js';

const LOST = 'The job was lost when its process stopped, so its effect is unknown.';

/** The context of a run that goes on from a checkpoint. It throws, before anything happens, if the run cannot. */
export function restoredContext(
  fresh: LoopContext,
  { checkpoint, answers = [] }: ResumeInput,
  policy: Policy,
): LoopContext {
  const saved = readCheckpoint(checkpoint, policy.agent);
  const { runId, model, seq, messages, text, toolCalls, failedCallIds, usage, verdict, spent } = saved;
  checkMembers(saved, policy);
  const calls = saved.calls.map((call, index) => restoredCall(call, index, saved, policy));
  const lost = saved.calls.filter(
    (call, index) => call.progress === 'started' && !isCounted(call) && calls[index]?.stage === 'settled',
  );
  const context: LoopContext = defined({
    ...fresh,
    ...spent,
    ...endingOf(saved, fresh),
    runId,
    model,
    seq,
    messages,
    text,
    calls,
    toolCalls,
    failedCallIds,
    jobs: (saved.jobs ?? []).map((job) => ({ result: errorResult(LOST), ...job })),
    usage,
    verdict,
    callsRun: spent.callsRun + lost.length,
  });
  checkAnswers(context, answers);
  return context;
}

/** Takes in the answers that came with the checkpoint. */
export function recordAnswers(context: LoopContext, answers: readonly Answer[], now: number): Update {
  return inSequence(context, ...answers.map((answer) => (before: LoopContext) => recordAnswer(before, answer, now)));
}

/** A finished run keeps the bounds that it ended under, so that its outcome stays the same. */
function endingOf({ stop }: Checkpoint, fresh: LoopContext): Partial<LoopContext> {
  if (!stop) return {};
  const { bounds, ...why } = stop;
  return { stop: why as Stop, bounds: { ...fresh.bounds, ...bounds } };
}

function restoredCall(stored: StoredCall, index: number, saved: Checkpoint, { idempotentTools }: Policy): Call {
  const { id, name, grants, member } = stored;
  const call = defined({ id, name, grants, member, args: modelsArgs(saved, index) });
  switch (stored.progress) {
    case 'finished':
      return { ...call, stage: 'settled', args: stored.args, result: stored.result };
    case 'suspended':
      return {
        ...call,
        stage: 'suspended',
        args: member ? call.args : stored.request.call.args,
        request: stored.request,
      };
    case 'waiting':
      return { ...call, stage: 'new' };
    case 'started':
      if (idempotentTools.includes(name)) return { ...call, stage: 'new', wasInterrupted: true };
      return { id, name, args: call.args, stage: 'settled', result: errorResult(INTERRUPTED) };
  }
}

/** Going on without a paused member would throw its work and its requests away. */
function checkMembers({ calls }: Checkpoint, { agent, memberNames = [] }: Policy): void {
  for (const { member, progress } of calls) {
    const name = member?.checkpoint?.agent;
    if (name === undefined || progress === 'started' || memberNames.includes(name)) continue;
    const message =
      `The run has the paused member "${name}", which "${agent}" cannot reach here; ` +
      'resume with agent.resume and the same team.';
    throw new ResumeError('otherAgent', message);
  }
}

function checkAnswers(context: LoopContext, answers: readonly Answer[]): void {
  listOf(anAnswer)(answers, 'answers');
  const open = new Set(openRequests(context).map(({ id }) => id));
  const waiting = open.size > 0 ? `waits for ${[...open].join(', ')}` : 'waits for no answer';
  for (const { id } of answers) {
    if (open.delete(id)) continue;
    throw new ResumeError('unknownRequest', `The request "${id}" is unknown or already answered; the run ${waiting}.`);
  }
}
