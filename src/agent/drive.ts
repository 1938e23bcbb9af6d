import { createActor } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import type { LoopContext } from '../machines/context.js';
import type { LoopEvent, LoopInput, StartInput } from '../machines/events.js';
import type { LoopChart } from '../machines/loop.js';
import type { LoopOptions } from './options.js';

export interface DriveOptions {
  /** Any of them cancels the run. */
  signals?: (AbortSignal | undefined)[];
  onEvent?: (event: LoopEvent) => void;
  inspect?: LoopOptions['inspect'];
}

/** An outcome, and the context that it was made from. */
export interface Ending {
  outcome: Outcome;
  context: LoopContext;
}

/** Runs one actor of the machine to its outcome. An abort is sent as `cancel`, so it ends in an outcome too. */
export function drive(
  machine: LoopChart,
  input: LoopInput,
  { signals = [], inspect, onEvent }: DriveOptions = {},
): Promise<Ending> {
  return new Promise((resolve, reject) => {
    const wasAborted = signals.some((signal) => signal?.aborted);
    const start: StartInput = wasAborted && input.checkpoint ? { ...input, isCancelled: true } : input;
    const actor = createActor(machine, { input: start, inspect: inspect && harmless(inspect) });
    const cancel = (): void => actor.send({ type: 'cancel' });
    const release = (): void => {
      for (const signal of signals) signal?.removeEventListener('abort', cancel);
    };
    if (onEvent) actor.on('*', onEvent);
    actor.on('outcome', ({ outcome }) => {
      release();
      resolve({ outcome, context: actor.getSnapshot().context });
      // `pending` is not final, and its checkpoint holds all that is needed to go on.
      if (outcome.status === 'pending') actor.stop();
    });
    actor.subscribe({
      error(error) {
        release();
        reject(error);
      },
    });
    for (const signal of signals) signal?.addEventListener('abort', cancel);
    actor.start();
    if (wasAborted && actor.getSnapshot().status === 'active') cancel();
  });
}

/** XState lets an inspector's throw escape into the transition under way, which would break the run. */
export function harmless(inspect: NonNullable<LoopOptions['inspect']>): LoopOptions['inspect'] {
  return (event) => ignoreFailure(() => (typeof inspect === 'function' ? inspect(event) : inspect.next?.(event)));
}
