import { callsToValidate } from './calls/vetting.js';
import type { LoopContext } from './context.js';
import { modelCall } from './model/actions.js';
import type { Shape } from './policy.js';
import type { LoopState } from './setup.js';
import { stop } from './stopping/actions.js';

type Args = { context: LoopContext };

/** The loop's `running` state: one turn after another. */
export function running(shape: Shape) {
  // XState takes the first transition whose guard holds, so the first denial wins.
  const guardrails = shape.guardrails.map(
    (params) => ({ guard: { type: 'isDeniedBy', params }, actions: { type: 'denyCall', params } }) as const,
  );

  return {
    description: 'Goes between the model and its tools until the model gives its final reply.',
    on: { answer: { guard: 'answersOpenRequest', actions: 'recordAnswer' } },
    initial: 'ready',
    states: {
      ready: {
        description: 'Checks the budgets before each model call.',
        entry: 'reportJobs',
        always: [
          { guard: 'askedForTooManyCalls', target: 'stopping', actions: stop('maxToolCalls') },
          { guard: 'isOutOfTime', target: 'stopping', actions: 'stopAtDeadline' },
          { guard: 'isOutOfTokens', target: 'stopping', actions: stop('maxTokens') },
          { guard: 'isOutOfTurns', target: 'stopping', actions: stop('maxTurns') },
          { target: 'callingModel' },
        ],
      },
      callingModel: {
        description: 'Asks the model for its next reply.',
        invoke: {
          id: 'callModel',
          src: 'callModel',
          input: ({ context }: Args) => modelCall(context),
          onDone: [
            { guard: 'wasFiltered', target: 'stopping', actions: ['recordReply', 'stopOnFilter'] },
            { guard: 'wasCutOffForGood', target: 'stopping', actions: ['recordReply', stop('outputLength')] },
            { guard: 'hasToolCalls', target: 'vetting', actions: 'recordReply' },
            { guard: 'keepsWritingCallsAsText', target: 'stopping', actions: ['recordReply', 'stopOnCallAsText'] },
            { guard: 'wroteCallAsText', target: 'ready', actions: ['recordReply', 'askForRealCall'] },
            { guard: 'isFinalReplyWithJobs', target: 'awaitingJobs', actions: 'recordReply' },
            { guard: 'isFinalReply', target: '#loop.verifying', actions: 'recordReply' },
            { guard: 'hasRetriesLeft', target: 'backingOff', actions: 'retryEmptyReply' },
            { target: 'stopping', actions: 'stopOnEmptyReply' },
          ],
          onError: [
            { guard: 'canRetry', target: 'backingOff', actions: 'scheduleRetry' },
            { target: 'stopping', actions: 'stopOnModelFault' },
          ],
        },
        on: { deltas: { actions: 'emitDeltas' } },
      },
      backingOff: {
        description: 'Waits before a failed model call is made again.',
        after: { backoff: 'ready' },
      },
      vetting: {
        description: 'Validates the calls, then judges each in order.',
        tags: 'repeatable',
        entry: 'reopenCalls',
        invoke: {
          id: 'validateCalls',
          src: 'validateCalls',
          input: ({ context }: Args) => callsToValidate(context),
          onDone: { actions: 'recordValidation' },
          onError: { actions: 'recordValidation' },
        },
        always: [
          { guard: 'isInvalid', actions: 'rejectCall' },
          { guard: 'mayFitLater', actions: 'deferCall' },
          { guard: 'isOverBudget', actions: 'refuseSurplusCall' },
          ...guardrails,
          { guard: 'needsApproval', actions: 'askForApproval' },
          { guard: 'isPermitted', actions: 'allowCall' },
          { guard: 'areAllVetted', target: 'callingTools' },
        ],
      },
      callingTools: {
        description: 'Saves its intent, then runs the allowed calls in parallel, one actor each.',
        entry: 'claimCalls',
        always: [
          { guard: 'canStartTools', actions: 'startTools' },
          { guard: 'haveAllSettled', target: 'ready', actions: 'reportResults' },
          { guard: 'hasCallsToReopen', target: 'vetting' },
          { guard: 'isOnlyWaiting', target: '#loop.pending' },
        ],
        on: {
          'xstate.done.actor.tool.*': [
            { guard: 'didHookFail', target: 'stopping', actions: ['recordResult', 'stopOnHookFault'] },
            { guard: 'didSuspend', actions: ['suspendCall', 'releaseTool'] },
            { actions: ['recordResult', 'releaseTool'] },
          ],
          'xstate.error.actor.tool.*': { actions: ['recordToolFailure', 'releaseTool'] },
          startJob: { actions: 'startJob' },
          ...(shape.hasMembers && { memberSpent: { actions: 'recordMemberUsage' } }),
        },
        exit: 'stopTools',
      },
      awaitingJobs: {
        description: 'The model has given its final reply, but has yet to hear how its background jobs end.',
        always: { guard: 'haveJobsEnded', target: 'ready' },
      },
      stopping: {
        description: 'Gives each open call a result, so that the transcript stays valid.',
        entry: ['stopJobs', 'closeOpenCalls'],
        always: [{ guard: 'hasFault', target: '#loop.error' }, { target: '#loop.incomplete' }],
      },
    },
  } as const satisfies LoopState;
}
