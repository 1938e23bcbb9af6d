import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import type { IncompleteCause, Outcome } from '../domain/outcome.js';
import { approvalOf, type Need } from '../domain/pending.js';
import * as budgets from '../guards/budgets.js';
import { areAllVetted, callToStart, callToVet, haveAllSettled } from '../guards/calls.js';
import * as completion from '../guards/completion.js';
import { rememberingDenials } from '../guards/guardrails.js';
import * as replies from '../guards/replies.js';
import * as requests from '../guards/requests.js';
import { needsSaving } from '../guards/saving.js';
import { MAX_TIMER_MS } from '../internal/check.js';
import { memberRequest, saveCommand, toolRequest } from './actor-inputs.js';
import type { LoopActors } from './actor-types.js';
import { applier } from './apply.js';
import { type Call, type LoopContext, turnOfCalls } from './context.js';
import type { EndingMeta } from './endings.js';
import type { LoopEvent, LoopInput, MachineEvent } from './events.js';
import { outcomeAt, pendingEventOf } from './outcome.js';
import type { Policy } from './policy.js';
import {
  answerOf,
  callOf,
  errorOf,
  hookFaultOf,
  inputOf,
  jobActorId,
  jobOf,
  needOf,
  outputOf,
  pausedMemberOf,
  replyOf,
  toolActorId,
} from './read-event.js';
import { openingEvents } from './run-input.js';
import { beginNextAttempt, recordVerdict } from './updates/attempts.js';
import * as calls from './updates/calls.js';
import { pauseClock, startClock } from './updates/clock.js';
import { recordJob, recordJobResult, reportJobs } from './updates/jobs.js';
import { recordMemberUsage, suspendMember } from './updates/members.js';
import { emptyReplyError, recordReply, scheduleRetry, stopOnModelFault } from './updates/replies.js';
import { expireRequests, recordAnswer, reopenDeferred, suspend, suspendStartedCall } from './updates/requests.js';
import { recordAnswers } from './updates/restore.js';
import { startRun } from './updates/start.js';
import { stopOnFault, stopOnStoreFault, stopShort } from './updates/stop.js';
import { UNCHANGED } from './updates/update.js';
import { allowCall, deferCall, denyCall, recordValidation, refuseSurplusCall, rejectCall } from './updates/vetting.js';

type GuardrailParams = { index: number; label: string };
type StateParams = { state: string };

/** For the actions of `vetting`, whose guards have found that there is such a call. */
const vetted = (context: LoopContext): Call => callToVet(context) as Call;

/** Wires the pure guards and updates to the names that the chart uses. */
export function setupLoop(policy: Policy, actors: LoopActors) {
  const { scrub, waitsInline } = policy;
  const denial = rememberingDenials(policy.guardrails);
  const apply = applier(policy);
  const msUntil = (at: number): number => Math.min(MAX_TIMER_MS, Math.max(0, at - policy.now()));

  return setup({
    types: {} as {
      context: LoopContext;
      events: MachineEvent;
      emitted: LoopEvent;
      // XState drops `undefined` here, and would then demand an input; it keeps `void`.
      input: LoopInput | void;
      output: Outcome;
      meta: EndingMeta;
    },
    actors,
    delays: {
      backoff: ({ context }) => context.backoffMs,
      retryDelay: 0,
      untilDeadline: ({ context }) => msUntil(context.deadline?.at ?? Infinity),
      untilExpiry: ({ context }) => msUntil(requests.nextExpiry(context)),
    },
    guards: {
      isSaving: ({ context }) => context.unsaved > 0,
      isUnderWay: ({ context }) => !completion.hasEnded(context),
      hasDeadline: ({ context }) => context.deadline !== null && !completion.hasEnded(context),
      hasStopped: ({ context }) => context.stop !== undefined,
      hasFault: ({ context }) => completion.hasFault(context),

      askedForTooManyCalls: ({ context }) => budgets.askedForTooManyCalls(context),
      isOutOfTime: ({ context }) => budgets.isOutOfTime(context, policy.now()),
      isOutOfTokens: ({ context }) => budgets.isOutOfTokens(context) || policy.isOuterBudgetSpent?.() === true,
      isOutOfTurns: ({ context }) => budgets.isOutOfTurns(context),

      wasFiltered: ({ event }) => replies.wasFiltered(replyOf(event)),
      wasCutOffForGood: ({ context, event }) => replies.wasCutOffForGood(context, replyOf(event)),
      hasToolCalls: ({ event }) => replies.hasToolCalls(replyOf(event)),
      isAnswer: ({ event }) => replies.isAnswer(replyOf(event)),
      isAnswerWithJobs: ({ context, event }) => replies.isAnswer(replyOf(event)) && context.jobs.length > 0,
      hasRetriesLeft: ({ context }) => replies.hasRetriesLeft(context),
      canRetry: ({ context, event }) => replies.hasRetriesLeft(context) && replies.isTransient(errorOf(event)),

      hasOpenCalls: ({ context }) => context.calls.length > 0,
      isInvalid: ({ context }) => callToVet(context)?.stage === 'invalid',
      mayFitLater: ({ context }) => callToVet(context) !== undefined && budgets.isOutOfCallsForNow(context),
      isOverBudget: ({ context }) => callToVet(context) !== undefined && budgets.isOutOfCalls(context),
      isDeniedBy: ({ context }, { index }: GuardrailParams) => {
        const call = callToVet(context);
        return call !== undefined && denial(call, turnOfCalls(context), index) !== undefined;
      },
      needsApproval: ({ context }) => requests.needsApproval(callToVet(context)),
      isPermitted: ({ context }) => callToVet(context) !== undefined,
      areAllVetted: ({ context }) => areAllVetted(context),

      canStartTool: ({ context }) => callToStart(context) !== undefined && !budgets.isOutOfTime(context, policy.now()),
      haveAllSettled: ({ context }) => haveAllSettled(context),
      didHookFail: ({ event }) => hookFaultOf(event) !== undefined,
      didSuspend: ({ event }) => (needOf(event) ?? pausedMemberOf(event)) !== undefined,
      haveJobsEnded: ({ context }) => completion.haveJobsEnded(context),

      hasCallsToReopen: ({ context }) => requests.hasCallsToReopen(context, policy.now()),
      isOnlyWaiting: ({ context }) => requests.isOnlyWaiting(context),
      answersOpenRequest: ({ context, event }) => requests.answersOpenRequest(context, answerOf(event)),
      isOpenRequest: ({ context, event }) => 'id' in event && requests.isOpenRequest(context, event.id),

      hasAnswered: ({ context }) => completion.hasAnswered(context),
      hasPassed: ({ context }) => completion.hasPassed(context),
      canTryAgain: ({ context }) => completion.canTryAgain(context),
    },
    actions: {
      begin: enqueueActions(({ event, enqueue }) => {
        for (const opening of openingEvents(inputOf(event))) enqueue.raise(opening);
      }),
      startRun: apply(({ context, event, now }) => {
        assertEvent(event, 'run');
        return startRun(context, event, policy, now);
      }),
      recordAnswers: apply(({ context, event, now }) =>
        recordAnswers(context, scrub(inputOf(event).answers ?? []), now),
      ),

      startClock: apply(({ context, now }) => startClock(context, now)),
      pauseClock: apply(({ context, now }) => pauseClock(context, now, waitsInline)),
      watchDeadline: enqueueActions(({ context, enqueue }) => {
        enqueue.cancel('deadline');
        if (context.deadline) enqueue.raise({ type: 'deadline' }, { id: 'deadline', delay: 'untilDeadline' });
      }),

      save: enqueueActions(({ context, event, enqueue }) => {
        if (!needsSaving(context, event, policy)) return;
        enqueue.sendTo('journal', saveCommand(context, policy.now()));
        enqueue.assign({ unsaved: context.unsaved + 1 });
      }),
      countSave: assign(({ context }) => ({ unsaved: context.unsaved - 1, seq: context.seq + 1 })),

      emitDeltas: enqueueActions(({ event, enqueue }) => {
        assertEvent(event, 'deltas');
        for (const delta of event.deltas) enqueue.emit(delta);
      }),
      recordReply: apply(({ context, event }) => recordReply(context, replyOf(event))),
      scheduleRetry: apply(({ context, event }) => scheduleRetry(context, errorOf(event))),
      retryEmptyReply: apply(({ context, event }) => scheduleRetry(context, emptyReplyError(replyOf(event)))),

      recordValidation: apply(({ context, event }) => recordValidation(context, outputOf(event))),
      rejectCall: apply(({ context }) => rejectCall(context, vetted(context))),
      deferCall: apply(({ context }) => deferCall(context, vetted(context))),
      refuseSurplusCall: apply(({ context }) => refuseSurplusCall(context, vetted(context))),
      denyCall: apply(({ context }, { index, label }: GuardrailParams) => {
        const reason = denial(vetted(context), turnOfCalls(context), index) as string;
        return denyCall(context, vetted(context), label, scrub(reason));
      }),
      askForApproval: apply(({ context }) => suspend(context, vetted(context), approvalOf(vetted(context).name))),
      allowCall: apply(({ context }) =>
        allowCall(context, vetted(context), policy.memberTools.includes(vetted(context).name)),
      ),

      claimCalls: apply(({ context }) => calls.claimCalls(context)),
      // `invoke` cannot fan out, so the tools are spawned, and must be stopped by name.
      startTool: enqueueActions(({ context, enqueue }) => {
        const call = callToStart(context) as Call;
        enqueue.assign(calls.markStarted(context, call, policy.now()).set);
        const id = toolActorId(context, call);
        if (call.member) enqueue.spawnChild('runMember', { id, input: memberRequest(context, call, call.member) });
        else enqueue.spawnChild('runTool', { id, input: toolRequest(context, call) });
      }),
      releaseTool: enqueueActions(({ context, event, enqueue }) =>
        enqueue.stopChild(toolActorId(context, callOf(context, event))),
      ),
      stopTools: enqueueActions(({ context, enqueue }) => {
        for (const call of context.calls) if (call.stage === 'started') enqueue.stopChild(toolActorId(context, call));
      }),
      recordResult: apply(({ context, event, now }) =>
        calls.recordResult(context, callOf(context, event), outputOf(event), now),
      ),
      recordToolFailure: apply(({ context, event, now }) =>
        calls.recordToolFailure(context, callOf(context, event), errorOf(event), now),
      ),
      suspendCall: apply(({ context, event }) => {
        const call = callOf(context, event);
        const paused = pausedMemberOf(event);
        return paused ? suspendMember(context, call, paused) : suspendStartedCall(context, call, needOf(event) as Need);
      }),
      reportResults: apply(({ context }) => calls.reportResults(context)),
      answerOpenCalls: apply(({ context, now }) => calls.answerOpenCalls(context, now)),

      recordMemberUsage: apply(({ context, event }) => {
        assertEvent(event, 'memberSpent');
        return recordMemberUsage(context, event.usage, event.agent);
      }),

      recordJob: apply(({ context, event }) => {
        assertEvent(event, 'startJob');
        return recordJob(context, event.job);
      }),
      // A spawned actor outlives its state, as a job must, and is stopped with the machine.
      spawnJob: enqueueActions(({ event, enqueue }) => {
        assertEvent(event, 'startJob');
        enqueue.spawnChild('runJob', { id: jobActorId(event.job), input: event.job });
      }),
      recordJobResult: apply(({ context, event }) => recordJobResult(context, jobOf(context, event), outputOf(event))),
      releaseJob: enqueueActions(({ context, event, enqueue }) => enqueue.stopChild(jobActorId(jobOf(context, event)))),
      stopJobs: enqueueActions(({ context, enqueue }) => {
        for (const job of context.jobs) enqueue.stopChild(jobActorId(job));
      }),
      reportJobs: apply(({ context }) => reportJobs(context)),

      announceRequests: enqueueActions(({ context, self, enqueue }) => {
        const announcement = pendingEventOf(context, policy.now());
        enqueue.emit(announcement);
        if (self._parent) enqueue.sendTo(self._parent, announcement);
        if (waitsInline) enqueue.sendTo('waitFor', { type: 'ask', requests: announcement.requests });
      }),
      withdrawRequests: enqueueActions(({ context, enqueue }) => {
        if (waitsInline) enqueue.sendTo('waitFor', { type: 'keep', requests: requests.openRequests(context) });
      }),
      watchExpiry: enqueueActions(({ context, enqueue }) => {
        const expiry = requests.nextExpiry(context);
        if (expiry === Infinity) return;
        const at = Math.min(expiry, policy.now() + MAX_TIMER_MS);
        enqueue.raise({ type: 'expiry', at }, { id: 'expiry', delay: 'untilExpiry' });
      }),
      forgetExpiry: enqueueActions(({ enqueue }) => enqueue.cancel('expiry')),
      recordAnswer: apply(({ context, event, now }) => recordAnswer(context, scrub(answerOf(event)), now)),
      expireRequests: apply(({ context, event, now }) =>
        expireRequests(context, Math.max(now, event.type === 'expiry' ? event.at : 0)),
      ),
      reopenDeferred: apply(({ context }) => reopenDeferred(context)),

      recordVerdict: apply(({ context, event }) => recordVerdict(context, outputOf(event))),
      beginNextAttempt: apply(({ context }) => beginNextAttempt(context)),

      stop: apply((_, { cause }: { cause: IncompleteCause }) => stopShort(cause)),
      stopAtDeadline: apply(({ context }) => stopShort(context.deadline?.cause ?? 'timeout')),
      stopOnFilter: apply(({ event }) => stopShort('contentFilter', replyOf(event).detail)),
      stopOnModelFault: apply(({ context, event }) => stopOnModelFault(context, errorOf(event))),
      stopOnEmptyReply: apply(({ context, event }) => stopOnModelFault(context, emptyReplyError(replyOf(event)))),
      stopOnHookFault: apply(({ event }) => stopOnFault('hook', errorOf(event) ?? hookFaultOf(event))),
      stopOnVerifierFault: apply(({ event }) => stopOnFault('verifier', errorOf(event))),
      stopOnStoreFault: apply(({ event }) => stopOnStoreFault(errorOf(event))),

      announceState: emit((_, { state }: StateParams) => ({ type: 'state' as const, state })),
      // A run that waits for its answers inline has no outcome yet.
      announceOutcome: apply(({ context, self, now }, { state }: StateParams) => {
        if (state === 'pending' && waitsInline) return UNCHANGED;
        return { set: {}, emit: [{ type: 'outcome', outcome: outcomeAt(`loop.${state}`, context, self, now) }] };
      }),
    },
  });
}

/** A state of the chart. Checking against it catches a misspelt key or delay, which `createMachine` lets through. */
export type LoopState = Parameters<ReturnType<typeof setupLoop>['createStateConfig']>[0];
