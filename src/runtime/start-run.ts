import { type Actor, type AnyActorRef, createActor } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { Opaque } from '../internal/opaque.js';
import type { LoopContext } from '../machines/context.js';
import type { LoopCommand, LoopEvent, LoopInput, StartInput } from '../machines/events.js';
import type { LoopChart } from '../machines/loop.js';
import { type Provisions, policyIn } from '../machines/scope.js';
import { checkPrompt } from '../machines/starting/input.js';
import { stopActor } from '../machines/xstate-internals.js';
import type { Prompt } from '../transcript/prompt.js';
import type { LoopOptions } from './options.js';

export const NO_RUN = 'No run is under way, so the message was not taken; start a run with it.';

export interface StartOptions {
  /** What a shared chart needs, or what this run has in place of its machine's own. */
  provisions?: Partial<Provisions>;
  /** Any of them cancels the run. */
  signals?: readonly (AbortSignal | undefined)[];
  /** The actor stays in `pending`, to be answered through the handle. Otherwise a pause ends it. */
  rests?: boolean;
  /** Sees the actor before it starts, to listen to it. */
  watch?: (actor: Actor<LoopChart>) => void;
  inspect?: LoopOptions['inspect'];
  parent?: AnyActorRef;
}

/** An outcome, and the context that it was made from. */
export interface Ending {
  readonly outcome: Outcome;
  context: LoopContext;
}

/** A run under way. */
export interface RunHandle {
  actor: Actor<LoopChart>;
  /** Rejects only if the actor itself fails, as for bad input. */
  ending: Promise<Ending>;
  /** Says whether the run took the command. One that has ended takes none. */
  send(command: LoopCommand): boolean;
  /** Sends a message, and throws if the run cannot take it. */
  steer(prompt: Prompt): void;
}

/** Starts one actor of a machine. Every host drives its runs through this. An abort ends in an outcome too. */
export function startRun(machine: LoopChart, input: LoopInput, options: StartOptions = {}): RunHandle {
  const { provisions, signals = [], rests, watch, inspect, parent } = options;
  const isAborted = (): boolean => signals.some((signal) => signal?.aborted);
  // An inspector sees the input, and must not see the user's `context`.
  const { context: own, ...start }: StartInput = input;
  start.provisions = new Opaque(own === undefined ? (provisions ?? {}) : { ...provisions, context: own });
  if (isAborted() && input.checkpoint) start.isCancelled = true;
  const actor = createActor(machine, { input: start, parent, inspect: inspect && ignoringFailures(inspect) });

  let hasLeft = false;
  const send = (command: LoopCommand): boolean => {
    const snapshot = actor.getSnapshot();
    const isTaken = !hasLeft && snapshot.status === 'active' && snapshot.can(command);
    if (isTaken) actor.send(command);
    return isTaken;
  };
  const cancel = (): void => void send({ type: 'cancel' });
  const release = (): void => {
    hasLeft = true;
    for (const signal of signals) signal?.removeEventListener('abort', cancel);
  };
  watch?.(actor);
  const ending = new Promise<Ending>((resolve, reject) => {
    actor.on('outcome', (event: LoopEvent & { type: 'outcome' }) => {
      const { context, status } = actor.getSnapshot();
      if (status === 'active' && rests) return;
      release();
      resolve({
        context,
        // The outcome is a copy of the whole run, which the lead of a member that has only paused never reads.
        get outcome() {
          return event.outcome;
        },
      });
      // `pending` is not final, and its checkpoint holds all that is needed to go on.
      if (status === 'active') stopActor(actor);
    });
    actor.subscribe({
      error(error) {
        release();
        reject(error);
      },
    });
  });
  for (const signal of signals) signal?.addEventListener('abort', cancel);
  actor.start();
  // Read again, since making the actor runs a `soul`, which may have fired one.
  if (isAborted()) cancel();
  const steer = (prompt: Prompt): void => {
    checkPrompt(prompt, policyIn(actor.getSnapshot().context));
    if (!send({ type: 'message', prompt })) throw new Error(NO_RUN);
  };
  return { actor, ending, send, steer };
}

/** XState lets an inspector's throw escape into the transition under way, which would break the run. */
export function ignoringFailures(inspect: NonNullable<LoopOptions['inspect']>): LoopOptions['inspect'] {
  return (event) => ignoreFailure(() => (typeof inspect === 'function' ? inspect(event) : inspect.next?.(event)));
}
