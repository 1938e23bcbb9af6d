import { type Actor, createActor } from 'xstate';
import { type Answer, anAnswer } from '../domain/pending.js';
import { isOpenRequest } from '../guards/approvals.js';
import { hasEnded } from '../guards/stopping.js';
import { shape } from '../internal/check.js';
import { toJson } from '../internal/json.js';
import type { LoopCommand, LoopInput, RunInput } from '../machines/events.js';
import type { LoopChart } from '../machines/loop.js';
import { toCheckpoint } from '../machines/saving/to-checkpoint.js';
import { policyIn } from '../machines/scope.js';
import { checkPrompt, RUN_FIELDS } from '../machines/starting/input.js';
import type { LoopOptions } from '../runtime/options.js';
import { NO_RUN, type RunHandle, startRun } from '../runtime/start-run.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Prompt } from '../transcript/prompt.js';
import type { RunContext } from '../transcript/run.js';
import { type LoopSnapshot, viewLogic } from './view.js';

/** What the next run is made with. */
export interface Setup {
  machine: LoopChart;
  inspect: LoopOptions['inspect'];
  context?: RunContext;
}

interface Run extends Setup {
  input: LoopInput;
  /** How the run stands until it has an actor. */
  preview: LoopSnapshot;
  /** Commands that came before the actor did. */
  early: LoopCommand[];
  /** The answers that were given, as JSON. */
  answered: Set<string>;
  handle?: RunHandle;
}

const someRunOptions = shape(RUN_FIELDS);

/**
 * The runs of one component, each with an actor of its own.
 *
 * `useActorRef` cannot own those actors: it revives one that an effect's cleanup stopped, which starts its request and
 * tools again. Here an actor starts and stops a microtask late, when StrictMode has finished replaying effects.
 */
export class Session {
  readonly shown: Actor<typeof viewLogic> = createActor(viewLogic).start();
  setup: Setup;
  #run?: Run;
  #isMounted = false;

  constructor(setup: Setup, checkpoint: Checkpoint | undefined) {
    this.setup = setup;
    if (checkpoint !== undefined) this.#open(setup, { checkpoint });
  }

  readonly mount = (): (() => void) => {
    this.#isMounted = true;
    this.#settleSoon();
    return () => {
      this.#isMounted = false;
      this.#settleSoon();
    };
  };

  readonly run = (prompt: Prompt, options: Omit<RunInput, 'prompt'> = {}): void => {
    someRunOptions(options, 'runOptions');
    if (this.#run && !givesWayTo(prompt, this.#run)) {
      throw new Error(
        'A run is under way or waits for an answer; let it end, or call cancel(), before the next run().',
      );
    }
    const { context = this.setup.context, ...fields } = options;
    this.#open({ ...this.setup, context }, { ...fields, prompt });
    this.#settleSoon();
  };

  readonly answer = (given: Answer): void => {
    anAnswer(given, 'answer');
    const answer = toJson(given);
    const run = this.#run;
    // A replayed effect or a double click says the same twice.
    if (run?.answered.has(JSON.stringify(answer))) return;
    const isQueued = run?.early.some((command) => command.type === 'answer' && command.answer.id === answer.id);
    if (!run || isQueued || !isOpenRequest(snapshotOf(run).context, answer.id)) {
      const message = `The request "${answer.id}" is unknown or already answered; use an id from \`requests\`.`;
      throw new ResumeError('unknownRequest', message);
    }
    if (answer.args && snapshotOf(run).context.signOff) {
      throw new ResumeError('invalidArgs', 'A sign-off has no arguments to change; answer it without `args`.');
    }
    run.answered.add(JSON.stringify(answer));
    this.#send({ type: 'answer', answer });
  };

  readonly steer = (prompt: Prompt): void => {
    if (this.#run?.handle) return this.#run.handle.steer(prompt);
    if (!this.#run || hasEnded(this.#run.preview.context)) throw new Error(NO_RUN);
    checkPrompt(prompt, policyIn(this.#run.preview.context));
    this.#send({ type: 'message', prompt });
  };

  readonly cancel = (): void => this.#send({ type: 'cancel' });

  #send(command: LoopCommand): void {
    if (this.#run?.handle) this.#run.handle.send(command);
    else this.#run?.early.push(command);
  }

  #open({ machine, inspect, context }: Setup, input: LoopInput, answered = new Set<string>()): void {
    // An actor that is never started does nothing, but it does check its input.
    const preview = createActor(machine, { input: { ...input, context } }).getSnapshot();
    if (preview.status === 'error') throw preview.error;
    const named = input.checkpoint ? input : { ...input, runId: preview.context.runId };
    this.#run = { machine, inspect, context, input: toJson(named), preview, early: [], answered };
    this.shown.send({ type: 'opened', snapshot: preview });
  }

  #settleSoon(): void {
    queueMicrotask(() => {
      const run = this.#run;
      if (this.#isMounted && run && !run.handle) this.#start(run);
      if (!this.#isMounted && run?.handle) this.#leave(run, run.handle.actor);
    });
  }

  #start(run: Run): void {
    const { machine, input, inspect, context } = run;
    // A cancelled run may still be saving its ending when the next one begins.
    const show: typeof this.shown.send = (event) => {
      if (this.#run === run) this.shown.send(event);
    };
    const watch = (actor: Actor<LoopChart>): void => {
      actor.on('*', show);
      actor.subscribe({ next: (snapshot) => show({ type: 'stepped', snapshot }), error() {} });
    };
    run.handle = startRun(machine, { ...input, context }, { inspect, watch, rests: true });
    run.handle.ending.catch((error: unknown) => show({ type: 'failed', error }));
    for (const command of run.early.splice(0)) this.#send(command);
  }

  /** Work is cancelled. A pause is kept, for a store to resume or for `<Activity>` to show again. */
  #leave(run: Run, actor: Actor<LoopChart>): void {
    const snapshot = actor.getSnapshot();
    if (!snapshot.matches('pending')) return this.cancel();
    this.#open(run, { checkpoint: toCheckpoint(snapshot), stream: snapshot.context.stream }, run.answered);
    actor.stop();
  }
}

function snapshotOf({ handle, preview }: Run): LoopSnapshot {
  return handle?.actor.getSnapshot() ?? preview;
}

function givesWayTo(prompt: Prompt, run: Run): boolean {
  const { status, context } = snapshotOf(run);
  if (status !== 'active' || hasEnded(context)) return true;
  if (run.handle) return false;
  // Nothing has been sent yet, so an effect that StrictMode replays takes the place of its first call.
  const isReplay = 'prompt' in run.input && JSON.stringify(prompt) === JSON.stringify(run.input.prompt);
  return isReplay || run.early.some(({ type }) => type === 'cancel');
}
