import { useSelector } from '@xstate/react';
import { useEffect, useInsertionEffect, useState } from 'react';
import type { Answer } from '../domain/pending.js';
import { anInspector, anything, expecting, shape } from '../internal/check.js';
import type { RunInput } from '../machines/events.js';
import { isLoop } from '../machines/is-loop.js';
import type { LoopMachine } from '../machines/loop-machine.js';
import { asLoopChart } from '../machines/public-view.js';
import type { LoopOptions } from '../runtime/options.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Prompt } from '../transcript/prompt.js';
import type { RunContext } from '../transcript/run.js';
import { Session } from './session.js';
import type { LoopView } from './view.js';

/** The options of `useLoop`. */
export interface UseLoopOptions {
  /** A run to go on with. Only the first render reads it; change the component's `key` to load another. */
  checkpoint?: Checkpoint | null;
  /** An XState inspection observer, for each run's actor. */
  inspect?: LoopOptions['inspect'];
  /** The `context` of its runs, in place of the machine's. A run keeps the one that it began with. */
  context?: RunContext;
}

/** The latest run, and the commands, which keep their identity between renders. */
export interface UseLoopResult<Output = unknown> extends LoopView<Output> {
  /** Begins a new run. It throws for bad input, or while a run is under way or pending. */
  run: (prompt: Prompt, options?: Omit<RunInput, 'prompt'>) => void;
  /** Answers one of `requests`. It throws for a malformed answer or an unknown id. */
  answer: (answer: Answer) => void;
  /** Sends a message to the run that is under way or pending. It throws if there is none. Only a test's double lacks it. */
  steer?: (prompt: Prompt) => void;
  /** Ends the run as `incomplete`, and aborts its request and tools. With no run under way it does nothing. */
  cancel: () => void;
}

const aMachine = expecting(
  'what createLoopMachine(agent, options) gives',
  (value) => isLoop(value) && typeof (value as LoopMachine).transition === 'function',
);
const someOptions = shape({ checkpoint: anything, inspect: anInspector, context: anything });

/**
 * Runs a loop's machine in a component. It is safe under StrictMode, and unmounting aborts the run.
 * A checkpoint that cannot be continued throws a `ResumeError` to the nearest error boundary.
 *
 * @example
 * const { state, text, run } = useLoop(machine);
 * return <button onClick={() => run('Greet me.')}>{text || state}</button>;
 */
export function useLoop<Output = unknown>(
  machine: LoopMachine<Output>,
  options?: UseLoopOptions,
): UseLoopResult<Output> & { steer: (prompt: Prompt) => void };
// A mock takes its type from the last signature, so it need not have `steer`.
export function useLoop(machine: LoopMachine, options?: UseLoopOptions): UseLoopResult;
export function useLoop(machine: LoopMachine, options: UseLoopOptions = {}): UseLoopResult {
  aMachine(machine, 'machine');
  someOptions(options, 'options');
  const setup = { machine: asLoopChart(machine), inspect: options.inspect, context: options.context };
  const [session] = useState(() => new Session(setup, options.checkpoint ?? undefined));
  // Before any other effect, so that one which calls `run` gets this render's machine.
  useInsertionEffect(() => {
    session.setup = setup;
  });
  useEffect(session.mount, [session]);

  const { view, failure } = useSelector(session.shown, ({ context }) => context);
  if (failure) throw failure.error;
  const { run, answer, steer, cancel } = session;
  const output = view.outcome?.output;
  return { ...view, ...(output !== undefined && { output }), run, answer, steer, cancel };
}
