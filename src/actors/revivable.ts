import { type AnyActorRef, type AnyEventObject, fromPromise, type PromiseActorLogic } from 'xstate';
import type { Step } from './services.js';
import { stepOf } from './step.js';

type Actor = { self: AnyActorRef; signal: AbortSignal; emit: (event: AnyEventObject) => void };

/**
 * `fromPromise`, for actors that `@xstate/react` may stop and start again, as it does at once under StrictMode.
 * The work begins a microtask late, so a start that is taken back does nothing. Work that was stopped never settles,
 * since the revived actor would take that for the end of its own.
 */
export function revivable<Output, Input>(
  work: (input: Input, step: Step, actor: Actor) => Promise<Output>,
): PromiseActorLogic<Output, Input> {
  return fromPromise(
    (args) =>
      new Promise<Output>((resolve, reject) => {
        const { signal } = args;
        Promise.resolve()
          .then(() => (signal.aborted ? undefined : work(args.input, stepOf(args), args)))
          .then(
            (output) => signal.aborted || resolve(output as Output),
            (error: unknown) => signal.aborted || reject(error),
          );
      }),
  );
}
