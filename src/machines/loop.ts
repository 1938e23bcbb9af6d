import type { LoopActors } from './actor-types.js';
import { announcing } from './announcing.js';
import { workToVerify } from './completion/actions.js';
import { only, type Shape } from './policy.js';
import { running } from './running.js';
import { waitingForStore } from './saving/waiting-for-store.js';
import type { Provisions } from './scope.js';
import { type LoopState, setupLoop } from './setup.js';
import { initialContext } from './starting/initial-context.js';
import { stop } from './stopping/actions.js';
import { errorMeta, incompleteMeta, pendingMeta } from './stopping/endings.js';
import { finalOutcome } from './stopping/outcome.js';

/** The agent loop. A turn is in `running.ts`; each guard and action is in the files of its feature. */
export function createLoopChart(shape: Shape, actors: Partial<LoopActors>, provisions?: Provisions) {
  const parse = shape.hasOutput ? 'running.parsingOutput' : 'verifying';
  const judge = shape.rules.length > 0 ? 'running.consultingRules' : parse;
  const states = {
    idle: {
      description: 'Waits for a prompt, or goes on from a checkpoint.',
      on: {
        run: { target: 'running', actions: 'startRun' },
        restored: [
          { guard: 'hasStopped', target: 'running.stopping' },
          { guard: 'hasOpenCalls', target: 'running.vetting' },
          { guard: 'hadFailed', target: 'retry' },
          // A sign-off that is open outlasts its verifier, which a deploy may have removed.
          { guard: 'awaitsSignOff', target: 'pending' },
          { guard: 'hasFinalReply', target: judge },
          { target: 'running' },
        ],
      },
      exit: ['startClock', 'watchDeadline'],
    },
    running: running(shape),
    pending: {
      description: 'Rests until a request is answered or expires. The time here is free.',
      meta: pendingMeta,
      entry: ['pauseClock', 'watchDeadline', 'watchExpiry', 'announceRequests'],
      on: {
        answer: [
          { guard: 'answersSignOff', target: judge, actions: 'recordAnswer' },
          { guard: 'answersOpenRequest', target: 'running.vetting', actions: 'recordAnswer' },
        ],
        expiry: [{ guard: 'hasFinalReply', actions: 'expireSignOff' }, { target: 'running.vetting' }],
        objection: { guard: 'hasFinalReply', target: 'verifying' },
        message: { guard: 'takesMessage', target: 'running.vetting', actions: 'recordMessage' },
      },
      exit: ['forgetExpiry', 'startClock', 'watchDeadline'],
    },
    verifying: {
      description: "Judges the model's final reply, and counts the attempts.",
      entry: 'raiseObjection',
      always: { guard: 'hadPassed', target: 'done' },
      invoke: {
        id: 'verify',
        src: 'verify',
        input: ({ context }) => workToVerify(context),
        onDone: [
          { guard: 'hasPassed', target: 'done', actions: 'recordVerdict' },
          ...only(shape.hasVerifier, { guard: 'asksForSignOff', target: 'pending', actions: 'askForSignOff' }),
          { guard: 'hasAttemptsLeft', target: 'retry', actions: 'recordVerdict' },
          { target: 'incomplete', actions: ['recordVerdict', stop('completion')] },
        ],
        onError: { target: 'error', actions: 'stopOnVerifierFault' },
      },
      on: {
        objection: [
          { guard: 'hasAttemptsLeft', target: 'retry', actions: 'recordObjection' },
          { target: 'running.stopping', actions: ['recordObjection', stop('completion')] },
        ],
        message: { guard: 'takesMessage', target: 'running', actions: 'recordMessage' },
      },
    },
    retry: {
      description: 'Tells the model what failed, and sends it back to work.',
      after: { retryDelay: { target: 'running', actions: 'beginNextAttempt' } },
    },
    done: { type: 'final', description: 'The work verified.', meta: { status: 'done' } },
    incomplete: { type: 'final', description: 'The run met a limit, or was cancelled.', meta: incompleteMeta },
    error: { type: 'final', description: 'A part of the run failed.', meta: errorMeta },
  } satisfies Record<string, LoopState>;

  return setupLoop(actors).createMachine({
    id: 'loop',
    description: `One run of the agent "${shape.agent}".`,
    context: ({ input }) => initialContext(input ?? {}, provisions),
    output: finalOutcome,
    entry: 'begin',
    invoke: [
      ...only(shape.isDurable, { id: 'journal', src: 'journal' }),
      ...only(shape.waitsInline, { id: 'waitFor', src: 'waitFor' }),
    ],
    on: {
      cancel: [
        { guard: 'isUnderWay', target: '.running.stopping', actions: [stop('cancelled'), 'hurryStore'] },
        ...only(shape.isDurable, { actions: 'hurryStore' }),
      ],
      deadline: [
        { guard: 'hasDeadline', target: '.running.stopping', actions: ['stopAtDeadline', 'hurryStore'] },
        ...only(shape.isDurable, { actions: 'hurryStore' }),
      ],
      message: { guard: 'takesMessage', actions: 'recordMessage' },
      'xstate.done.actor.job': { actions: 'recordJobResult' },
      ...(shape.isDurable && {
        saved: { actions: 'recordSave' },
        saveFailed: { target: '.running.stopping', actions: 'stopOnStoreFault' },
      }),
      ...(shape.waitsInline && {
        waitForFailed: { guard: 'isOpenRequest', target: '.running.stopping', actions: 'stopOnWaitForFault' },
      }),
    },
    initial: 'idle',
    states: announcing(shape.isDurable ? waitingForStore(states) : states),
  });
}

/** The chart's own type. Users see `LoopMachine`, in `loop-machine.ts`. */
export interface LoopChart extends ReturnType<typeof createLoopChart> {}
