import { assign, type DoneStateEvent, setup } from 'xstate';
import { aFunction, anIntegerFrom, type Check, shape } from '../internal/check.js';
import { type Batch, isFull, newBatch, withPass } from './batch.js';
import { actorOf, type PassFunction } from './pass.js';

/** What `createUntilMachine` takes. */
export interface UntilOptions<State> {
  /** The most steps to run: an integer from 0 up. */
  maxIters: number;
  /** Gives the next state. */
  step: PassFunction<State, State>;
  /** Asked before the first step, and after each. */
  done: PassFunction<State, unknown>;
}

/** The output of an until machine. */
export interface UntilOutput<State> {
  /** The final state that was reached. */
  exit: 'done' | 'exhausted' | 'cancelled';
  state: State;
  /** How many steps finished. */
  iterations: number;
}

export const UNTIL_FIELDS: Record<string, Check> = { maxIters: anIntegerFrom(0), step: aFunction, done: aFunction };
const someOptions = shape(UNTIL_FIELDS, Object.keys(UNTIL_FIELDS));

/**
 * `loopUntil` as a machine. Its input is `{ state }`, and it takes `cancel`. A throw of `step` or `done` is the
 * actor's error, which a parent gets in `onError`.
 *
 * @example
 * const halving = createUntilMachine({ maxIters: 10, step: (n: number) => n / 2, done: (n) => n < 1 });
 * const { exit, state } = await toPromise(createActor(halving, { input: { state: 40 } }).start());
 */
export function createUntilMachine<State>(options: UntilOptions<State>) {
  someOptions(options, 'createUntilMachine: options');
  return setupUntil(options).createMachine({
    id: 'until',
    description: 'Steps a state until it is done, or the steps run out.',
    context: ({ input }) => ({ state: input?.state, iterations: 0, batch: newBatch() }),
    output: ({ context: { state, iterations }, event }) => ({
      exit: (event as unknown as DoneStateEvent<UntilOutput<State>['exit']>).output,
      state,
      iterations,
    }),
    on: { cancel: '.cancelled' },
    initial: 'checking',
    states: {
      checking: {
        description: 'Asks whether the state is done.',
        invoke: {
          id: 'check',
          src: 'check',
          input: ({ context }) => ({ value: context.state, iteration: context.iterations }),
          onDone: [
            { guard: { type: 'isDone', params: ({ event }) => ({ verdict: event.output }) }, target: 'done' },
            { guard: 'isOutOfSteps', target: 'exhausted' },
            { guard: 'isBatchFull', target: 'yielding' },
            { target: 'stepping' },
          ],
        },
      },
      stepping: {
        description: 'Makes the next state.',
        invoke: {
          id: 'step',
          src: 'step',
          input: ({ context }) => ({ value: context.state, iteration: context.iterations }),
          onDone: {
            target: 'checking',
            actions: { type: 'recordStep', params: ({ event }) => ({ state: event.output }) },
          },
        },
      },
      yielding: {
        description: 'Gives the event loop a turn, so that a cancel gets through.',
        after: { nextTurn: { target: 'stepping', actions: 'startBatch' } },
      },
      done: { description: 'The state is done.', type: 'final', output: 'done' },
      exhausted: { description: 'maxIters steps ran, and the state is not done.', type: 'final', output: 'exhausted' },
      cancelled: { description: 'It was told to stop.', type: 'final', output: 'cancelled' },
    },
  });
}

function setupUntil<State>({ maxIters, step, done }: UntilOptions<State>) {
  return setup({
    types: {} as {
      input: { state: State };
      context: { state: State; iterations: number; batch: Batch };
      events: { type: 'cancel' };
      output: UntilOutput<State>;
    },
    actors: { step: actorOf(step), check: actorOf(done) },
    guards: {
      isDone: (_, { verdict }: { verdict: unknown }) => Boolean(verdict),
      isOutOfSteps: ({ context }) => context.iterations >= maxIters,
      isBatchFull: ({ context }) => isFull(context.batch),
    },
    actions: {
      recordStep: assign(({ context }, { state }: { state: State }) => ({
        state,
        iterations: context.iterations + 1,
        batch: withPass(context.batch),
      })),
      startBatch: assign({ batch: newBatch }),
    },
    delays: { nextTurn: 0 },
  });
}
