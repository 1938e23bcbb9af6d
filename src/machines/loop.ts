import { storedSoFar } from './actor-inputs.js';
import type { LoopActors } from './actor-types.js';
import { announcing } from './announcing.js';
import { errorMeta, incompleteMeta, pendingMeta } from './endings.js';
import { finalStateOf, outcomeAt, resultSoFar } from './outcome.js';
import type { Policy } from './policy.js';
import { running } from './running.js';
import { type LoopState, setupLoop } from './setup.js';
import { stop, untilSaved } from './shorthands.js';
import { initialContext } from './updates/start.js';

/** The agent loop. A turn is in `running.ts`; guards and actions are wired to their names in `setup.ts`. */
export function createLoopChart(policy: Policy, actors: LoopActors) {
  return setupLoop(policy, actors).createMachine({
    id: 'loop',
    description: `One run of the agent "${policy.agent}".`,
    context: ({ input }) => initialContext(policy, input ?? {}, policy.now()),
    output: ({ context, event, self }) => outcomeAt(finalStateOf(event), context, self, policy.now()),
    entry: ['recordAnswers', 'begin'],
    invoke: [
      ...(policy.isDurable ? [{ id: 'journal', src: 'journal', input: storedSoFar } as const] : []),
      ...(policy.waitsInline ? [{ id: 'waitFor', src: 'waitFor' } as const] : []),
    ],
    on: {
      cancel: { guard: 'isUnderWay', target: '.running.stopping', actions: stop('cancelled') },
      deadline: { guard: 'hasDeadline', target: '.running.stopping', actions: 'stopAtDeadline' },
      'xstate.done.actor.job.*': { actions: ['recordJobResult', 'releaseJob', 'save'] },
      ...(policy.isDurable && {
        saved: { actions: 'countSave' },
        saveFailed: { target: '.running.stopping', actions: 'stopOnStoreFault' },
      }),
      ...(policy.waitsInline && {
        waitForFailed: { guard: 'isOpenRequest', target: '.running.stopping', actions: 'stopOnHookFault' },
      }),
    },
    initial: 'idle',
    states: announcing({
      idle: {
        description: 'Waits for a prompt, or goes on from a checkpoint.',
        on: {
          run: { target: 'running', actions: 'startRun' },
          restored: [
            { guard: 'hasStopped', target: 'running.stopping' },
            { guard: 'hasOpenCalls', target: 'running.vetting' },
            { guard: 'canTryAgain', target: 'retry' },
            { guard: 'hasAnswered', target: 'verifying' },
            { target: 'running' },
          ],
        },
        exit: ['startClock', 'watchDeadline'],
      },
      running: running(policy),
      pending: {
        description: 'Rests until a request is answered or expires. The time here is free.',
        meta: pendingMeta,
        entry: ['pauseClock', 'watchDeadline', 'watchExpiry', 'announceRequests'],
        on: {
          answer: { guard: 'answersOpenRequest', target: 'running.vetting', actions: 'recordAnswer' },
          expiry: { target: 'running.vetting' },
        },
        exit: ['forgetExpiry', 'startClock', 'watchDeadline'],
      },
      verifying: {
        description: "Judges the model's answer, and counts the attempts.",
        entry: 'save',
        invoke: {
          id: 'verify',
          src: 'verify',
          input: ({ context }) => resultSoFar(context),
          onDone: { actions: ['recordVerdict', 'save'] },
          onError: { actions: ['stopOnVerifierFault', 'save'] },
        },
        always: [
          ...untilSaved(policy),
          { guard: 'hasPassed', target: 'done' },
          { guard: 'hasFault', target: 'error' },
          { guard: 'canTryAgain', target: 'retry' },
          { guard: 'hasStopped', target: 'incomplete' },
        ],
      },
      retry: {
        description: 'Tells the model what failed, and sends it back to work.',
        after: { retryDelay: { target: 'running', actions: 'beginNextAttempt' } },
      },
      done: { type: 'final', description: 'The work verified.', meta: { status: 'done' } },
      incomplete: { type: 'final', description: 'The run met a limit, or was cancelled.', meta: incompleteMeta },
      error: { type: 'final', description: 'A part of the run failed.', meta: errorMeta },
    } satisfies Record<string, LoopState>),
  });
}

/** The chart's own type. Users see `LoopMachine`, in `loop-machine.ts`. */
export interface LoopChart extends ReturnType<typeof createLoopChart> {}

export type { LoopChart as LoopMachine };
