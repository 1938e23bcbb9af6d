import { type AnyStateMachine, createActor, type InputFrom, type OutputFrom, toPromise } from 'xstate';
import { anInspector, aSignal, type Check } from '../internal/check.js';
import type { LoopOptions } from '../runtime/options.js';
import { ignoringFailures } from '../runtime/start-run.js';

/** What every combinator takes. */
export interface CombinatorOptions {
  /** Cancels the loop, which then rejects with the signal's reason, even while a pass hangs. */
  signal?: AbortSignal;
  /** An XState inspection observer. */
  inspect?: LoopOptions['inspect'];
}

export const COMBINATOR_FIELDS: Record<string, Check> = { signal: aSignal, inspect: anInspector };

/** Runs one actor to its output. An abort is sent as `cancel`, so that an inspector sees how the chart ended. */
export async function runChart<Machine extends AnyStateMachine>(
  machine: Machine,
  input: InputFrom<Machine>,
  signals: (AbortSignal | undefined)[],
  inspect: CombinatorOptions['inspect'],
): Promise<OutputFrom<Machine>> {
  const throwIfAborted = (): void => signals.find((signal) => signal?.aborted)?.throwIfAborted();
  throwIfAborted();
  const actor = createActor<AnyStateMachine>(machine, { input, inspect: inspect && ignoringFailures(inspect) });
  const cancel = (): void => {
    if (actor.getSnapshot().status === 'active') actor.send({ type: 'cancel' });
  };
  for (const signal of signals) signal?.addEventListener('abort', cancel);
  try {
    const ending = toPromise(actor);
    actor.start();
    const output = await ending;
    throwIfAborted();
    return output;
  } finally {
    for (const signal of signals) signal?.removeEventListener('abort', cancel);
  }
}
