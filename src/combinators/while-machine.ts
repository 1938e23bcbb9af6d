import { assign, type DoneStateEvent, setup } from 'xstate';
import { aFunction, anIntegerFrom, type Check, shape } from '../internal/check.js';
import { type Batch, isFull, newBatch, withPass } from './batch.js';
import { actorOf, type PassFunction } from './pass.js';

/** What `createWhileMachine` takes. */
export interface WhileOptions {
  /** The most passes to run: an integer from 1 up. Without it there is no limit. */
  maxPasses?: number;
}

/** The output of a while machine. */
export interface WhileOutput<Env> {
  /** The final state that was reached. */
  exit: 'done' | 'exhausted' | 'cancelled';
  env: Env;
  /** How many passes finished. */
  passes: number;
}

export const WHILE_FIELDS: Record<string, Check> = { maxPasses: anIntegerFrom(1) };

/**
 * `loopWhile` as a machine. Its input is `{ env }`, and it takes `cancel`. A throw of `app` or `condition` is the
 * actor's error, which a parent gets in `onError`.
 *
 * @example
 * const draining = createWhileMachine((queue: string[]) => queue.pop(), (queue) => queue.length > 0);
 * const { exit, passes } = await toPromise(createActor(draining, { input: { env: ['a', 'b'] } }).start());
 */
export function createWhileMachine<Env>(
  app: PassFunction<Env, unknown>,
  condition: PassFunction<Env, unknown>,
  options: WhileOptions = {},
) {
  aFunction(app, 'The app');
  aFunction(condition, 'The condition');
  shape(WHILE_FIELDS)(options, 'createWhileMachine: options');
  return setupWhile(app, condition, options).createMachine({
    id: 'while',
    description: 'Runs an app on an env, and again for as long as a condition holds.',
    context: ({ input }) => ({ env: input?.env, passes: 0, batch: newBatch() }),
    output: ({ context: { env, passes }, event }) => ({
      exit: (event as unknown as DoneStateEvent<WhileOutput<Env>['exit']>).output,
      env,
      passes,
    }),
    on: { cancel: '.cancelled' },
    initial: 'running',
    states: {
      running: {
        description: 'One pass of the app.',
        invoke: {
          id: 'runApp',
          src: 'runApp',
          input: ({ context }) => ({ value: context.env, iteration: context.passes }),
          onDone: { target: 'checking', actions: 'countPass' },
        },
      },
      checking: {
        description: 'Asks whether another pass is wanted.',
        invoke: {
          id: 'check',
          src: 'check',
          input: ({ context }) => ({ value: context.env, iteration: context.passes }),
          onDone: [
            { guard: { type: 'isFinished', params: ({ event }) => ({ holds: event.output }) }, target: 'done' },
            { guard: 'isOutOfPasses', target: 'exhausted' },
            { guard: 'isBatchFull', target: 'yielding' },
            { target: 'running' },
          ],
        },
      },
      yielding: {
        description: 'Gives the event loop a turn, so that a cancel gets through.',
        after: { nextTurn: { target: 'running', actions: 'startBatch' } },
      },
      done: { description: 'The condition no longer holds.', type: 'final', output: 'done' },
      exhausted: { description: 'maxPasses passes ran, and it still holds.', type: 'final', output: 'exhausted' },
      cancelled: { description: 'It was told to stop.', type: 'final', output: 'cancelled' },
    },
  });
}

function setupWhile<Env>(
  app: PassFunction<Env, unknown>,
  condition: PassFunction<Env, unknown>,
  { maxPasses = Number.POSITIVE_INFINITY }: WhileOptions,
) {
  return setup({
    types: {} as {
      input: { env: Env };
      context: { env: Env; passes: number; batch: Batch };
      events: { type: 'cancel' };
      output: WhileOutput<Env>;
    },
    actors: { runApp: actorOf(app), check: actorOf(condition) },
    guards: {
      isFinished: (_, { holds }: { holds: unknown }) => !holds,
      isOutOfPasses: ({ context }) => context.passes >= maxPasses,
      isBatchFull: ({ context }) => isFull(context.batch),
    },
    actions: {
      countPass: assign(({ context }) => ({ passes: context.passes + 1, batch: withPass(context.batch) })),
      startBatch: assign({ batch: newBatch }),
    },
    delays: { nextTurn: 0 },
  });
}
