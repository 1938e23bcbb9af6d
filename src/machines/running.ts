import { callsToValidate, callToJudge } from './calls/vetting.js';
import { summaryCall } from './compaction/actions.js';
import type { LoopContext } from './context.js';
import { promptToScreen } from './inbox/actions.js';
import { modelCall } from './model/actions.js';
import { only, onlyStates, type Shape } from './policy.js';
import { consultation } from './rules/actions.js';
import type { LoopState } from './setup.js';
import { stop } from './stopping/actions.js';

type Args = { context: LoopContext };

/** The loop's `running` state: one turn after another. */
export function running(shape: Shape) {
  // XState takes the first transition whose guard holds, so the first denial wins.
  const guardrails = shape.guardrails.flatMap(({ isAsync = false, ...params }) => [
    ...only(isAsync, { guard: { type: 'awaitsVerdictOf', params }, target: 'judging' }),
    { guard: { type: 'isDeniedBy', params }, actions: { type: 'denyCall', params } } as const,
  ]);
  const hasFallbacks = shape.fallbacks !== undefined;
  const hasAsyncGuardrail = shape.guardrails.some(({ isAsync }) => isAsync);
  const rules = shape.rules.map(
    ({ name: label }) => ({ guard: { type: 'isDeniedByRule', params: { label } }, actions: 'denyByRule' }) as const,
  );
  const hasRules = rules.length > 0;
  const parse = shape.hasOutput ? 'parsingOutput' : '#loop.verifying';
  const judge = hasRules ? 'consultingRules' : parse;

  return {
    description: 'Goes between the model and its tools until the model gives its final reply.',
    on: { answer: { guard: 'answersOpenRequest', actions: 'recordAnswer' } },
    initial: 'ready',
    states: {
      ready: {
        description: 'Checks the budgets before each model call.',
        entry: ['reportJobs', 'readInbox'],
        always: [
          ...only(shape.computesSoul, { guard: 'hasFault', target: 'stopping' }),
          ...only(shape.screensInput, { guard: 'hasUnscreenedMessage', target: 'screening' }),
          { guard: 'hasUnreadMessage', actions: 'readInbox' },
          ...only(
            hasRules,
            { guard: 'areRulesBehind', target: 'consultingRules' },
            { guard: 'hasInstructions', actions: 'giveInstructions' },
          ),
          { guard: 'askedForTooManyCalls', target: 'stopping', actions: stop('maxToolCalls') },
          { guard: 'isOutOfTime', target: 'stopping', actions: 'stopAtDeadline' },
          { guard: 'isOutOfTokens', target: 'stopping', actions: stop('maxTokens') },
          ...only(shape.boundsCost, { guard: 'isOutOfMoney', target: 'stopping', actions: stop('maxCost') }),
          ...only(shape.boundsRepeats, { guard: 'isStuck', target: 'stopping', actions: stop('stuck') }),
          { guard: 'isOutOfTurns', target: 'stopping', actions: stop('maxTurns') },
          ...only(shape.boundsRepeats, { guard: 'isRepeatingUnwarned', actions: 'warnOfRepeats' }),
          ...only(shape.compacts, { guard: 'needsCompaction', target: 'compacting' }),
          { target: 'callingModel' },
        ],
      },
      ...onlyStates(shape.screensInput, {
        screening: {
          description: "Puts a person's message to the input guardrails, before it is logged.",
          invoke: {
            id: 'screenPrompt',
            src: 'screenPrompt',
            input: ({ context }: Args) => promptToScreen(context),
            onDone: [
              { guard: 'wasInputDenied', target: 'stopping', actions: 'stopOnDeniedInput' },
              { target: 'ready', actions: 'passMessage' },
            ],
            onError: { target: 'stopping', actions: 'stopOnScreeningFault' },
          },
        },
      }),
      ...onlyStates(shape.compacts, {
        compacting: {
          description: 'Shortens what the model is sent: hides old results, and summarises if that is not enough.',
          tags: 'repeatable',
          always: { guard: 'needsNoSummary', target: 'ready', actions: 'shortenView' },
          invoke: {
            id: 'summarize',
            src: 'summarize',
            input: ({ context }: Args) => summaryCall(context),
            onDone: { target: 'ready', actions: 'recordSummary' },
            onError: [
              { guard: 'canRetry', target: 'backingOff', actions: 'scheduleRetry' },
              { guard: 'wasSummaryTooLarge', target: 'ready', actions: 'shrinkSummaryCall' },
              ...only(hasFallbacks, { guard: 'canSummaryFallBack', target: 'ready', actions: 'fallBack' }),
              { guard: 'fitsWithoutSummary', target: 'ready', actions: 'skipSummary' },
              { target: 'stopping', actions: 'stopOnSummaryFault' },
            ],
          },
        },
      }),
      callingModel: {
        description: 'Asks the model for its next reply.',
        invoke: {
          id: 'callModel',
          src: 'callModel',
          input: ({ context }: Args) => modelCall(context),
          onDone: [
            ...only(shape.compacts, { guard: 'didOverflowAndCanShorten', target: 'ready', actions: 'learnWindow' }),
            { guard: 'wasFiltered', target: 'stopping', actions: ['recordReply', 'stopOnFilter'] },
            { guard: 'wasCutOffForGood', target: 'stopping', actions: ['recordReply', stop('outputLength')] },
            { guard: 'hasToolCalls', target: 'vetting', actions: 'recordReply' },
            { guard: 'keepsWritingCallsAsText', target: 'stopping', actions: ['recordReply', 'stopOnCallAsText'] },
            { guard: 'wroteCallAsText', target: 'ready', actions: ['recordReply', 'askForRealCall'] },
            { guard: 'isFinalReplyWithUnreadMessage', target: 'ready', actions: 'recordReply' },
            { guard: 'isFinalReplyWithJobs', target: 'awaitingJobs', actions: 'recordReply' },
            { guard: 'isFinalReply', target: judge, actions: 'recordReply' },
            { guard: 'hasRetriesLeft', target: 'backingOff', actions: 'retryEmptyReply' },
            ...only(hasFallbacks, { guard: 'hasFallbackLeft', target: 'ready', actions: 'fallBackOnEmptyReply' }),
            { target: 'stopping', actions: 'stopOnEmptyReply' },
          ],
          onError: [
            ...only(
              shape.compacts,
              { guard: 'didOverflowAndCanShorten', target: 'ready', actions: 'learnWindow' },
              { guard: 'didOverflow', target: 'stopping', actions: 'stopOnOverflow' },
            ),
            { guard: 'canRetry', target: 'backingOff', actions: 'scheduleRetry' },
            ...only(hasFallbacks, { guard: 'canFallBack', target: 'ready', actions: 'fallBack' }),
            { target: 'stopping', actions: 'stopOnModelFault' },
          ],
        },
        on: { deltas: { actions: 'emitDeltas' } },
        exit: only(shape.compacts, 'measureView'),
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
          { guard: 'areCallsOvertaken', actions: 'skipUnstartedCalls' },
          { guard: 'isInvalid', actions: 'rejectCall' },
          { guard: 'mayFitLater', actions: 'deferCall' },
          { guard: 'isOverBudget', actions: 'refuseSurplusCall' },
          ...only(
            hasRules,
            { guard: 'mustWaitItsTurn', actions: 'queueCall' },
            { guard: 'needsRuling', target: 'consultingRules' },
          ),
          ...guardrails,
          ...rules,
          { guard: 'needsApproval', actions: 'askForApproval' },
          { guard: 'isPermitted', actions: 'allowCall' },
          { guard: 'areAllVetted', target: 'callingTools' },
        ],
      },
      ...onlyStates(hasAsyncGuardrail, {
        judging: {
          description: "Waits for an async guardrail's verdict on one call.",
          tags: 'repeatable',
          invoke: {
            id: 'judgeCall',
            src: 'judgeCall',
            input: ({ context }: Args) => callToJudge(context),
            onDone: { target: 'vetting', actions: 'recordJudgement' },
            onError: { target: 'vetting', actions: 'denyUnjudgedCall' },
          },
        },
      }),
      ...onlyStates(hasRules, {
        consultingRules: {
          description: 'Tells the rules what has happened, and hears what they allow next.',
          tags: 'repeatable',
          invoke: {
            id: 'consultRules',
            src: 'consultRules',
            input: ({ context }: Args) => consultation(context),
            onDone: [
              { guard: 'hasOpenCalls', target: 'vetting', actions: 'recordRuling' },
              { guard: 'isReadyToVerify', target: parse, actions: 'recordRuling' },
              { target: 'ready', actions: 'recordRuling' },
            ],
            onError: { target: 'stopping', actions: 'stopOnRulesFault' },
          },
        },
      }),
      callingTools: {
        description: 'Saves its intent, then runs the allowed calls in parallel, one actor each.',
        entry: 'claimCalls',
        always: [
          { guard: 'areCallsOvertaken', actions: 'skipUnstartedCalls' },
          { guard: 'canStartTools', actions: 'startTools' },
          { guard: 'haveAllSettled', target: 'ready', actions: 'reportResults' },
          ...only(hasRules, { guard: 'isQueueDue', target: 'vetting', actions: 'reopenQueue' }),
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
        always: [
          { guard: 'haveJobsEnded', target: 'ready' },
          { guard: 'hasUnreadMessage', target: 'ready' },
        ],
      },
      ...onlyStates(shape.hasOutput, {
        parsingOutput: {
          description: 'Reads the final reply as the value that the spec asks for.',
          invoke: {
            id: 'parseOutput',
            src: 'parseOutput',
            input: ({ context: { text, hadEnded } }: Args) => ({ text, hadEnded }),
            onDone: { target: '#loop.verifying', actions: 'recordOutput' },
            onError: { target: 'stopping', actions: 'stopOnSchemaFault' },
          },
          on: { message: { guard: 'takesMessage', target: 'ready', actions: 'recordMessage' } },
        },
      }),
      stopping: {
        description: 'Gives each open call a result, so that the transcript stays valid.',
        entry: ['stopJobs', 'closeOpenCalls', 'closeInbox'],
        always: [{ guard: 'hasFault', target: '#loop.error' }, { target: '#loop.incomplete' }],
      },
    },
  } as const satisfies LoopState;
}
