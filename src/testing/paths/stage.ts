import { type Actor, type AnyEventObject, createActor, type InspectionEvent, SimulatedClock } from 'xstate';
import type { Hooks } from '../../actors/hooks.js';
import { openRequests } from '../../guards/requests.js';
import { toJson } from '../../internal/json.js';
import type { LoopEvent } from '../../machines/events.js';
import { createLoopChart, type LoopMachine } from '../../machines/loop.js';
import { checkpointOf } from '../../machines/to-checkpoint.js';
import type { Tool } from '../../tools/define-tool.js';
import { adopting } from './adopt.js';
import { Cues } from './cues.js';
import type { Move, Snapshot } from './scene.js';
import { scriptedParts } from './scripted-parts.js';
import type { LoopPathsOptions, PathDriver } from './types.js';

/** Events that an actor sends on its way to the result that ends a move. */
const MIDWAY = new Set(['deltas', 'startJob', 'memberSpent']);

/** How a call of a tool goes. */
export interface ToolCue {
  /** The user's own tool may stand in for `run`. */
  succeeds?: boolean;
  run: Tool['run'];
  /** An event that the call's actor sends first. */
  sends?: AnyEventObject;
  hooks?: Hooks;
}

/** One real run of a path: the user's machine, its scripted parts and a simulated clock. */
export class Stage {
  readonly machine: LoopMachine;
  driver: PathDriver;
  /** The events since they were last taken. */
  readonly emitted: LoopEvent[] = [];
  readonly #clock = new SimulatedClock();
  readonly #cues = new Cues(() => this.#onChange());
  readonly #timeoutMs: number;
  #actor?: Actor<LoopMachine>;
  #blockedUntil = 0;
  #hasStepped = false;
  #onChange = (): void => {};

  constructor(given: LoopPathsOptions, epoch: number, timeoutMs: number, inspect: (event: InspectionEvent) => void) {
    const { policy, actors } = scriptedParts(given, this.#cues);
    this.#timeoutMs = timeoutMs;
    this.#clock.set(epoch);
    this.machine = adopting(createLoopChart({ ...policy, now: () => this.#now }, actors), {
      clock: this.#clock,
      onStart: (actor) => {
        this.#actor = actor;
        actor.on('*', (event) => this.emitted.push(event));
        actor.subscribe({ error: () => this.#stepped() });
      },
      inspect: (event) => {
        inspect(event);
        if (event.type !== '@xstate.snapshot' || event.actorRef !== this.#actor) return;
        if (!MIDWAY.has(event.event.type) && !this.snapshot.matches('idle')) this.#stepped();
      },
    });
    this.driver = this.#ownDriver();
  }

  get snapshot(): Snapshot {
    return (this.#actor as Actor<LoopMachine>).getSnapshot();
  }

  get #now(): number {
    return Math.max(this.#clock.now(), this.#blockedUntil);
  }

  /** Makes the move, and waits until the machine has answered it. */
  async make(move: Move): Promise<void> {
    this.#hasStepped = false;
    await move.perform(this);
    await this.#until(() => this.#hasStepped, 'The machine took no step');
    if (this.snapshot.status === 'error') throw this.snapshot.error;
  }

  /** A part that fails before it waits has moved the machine, and the check of the step says how. */
  async cue(name: string, value: unknown): Promise<void> {
    await this.#until(() => this.#cues.isAwaited(name) || this.#hasStepped, `The run did not come to its ${name}`);
    this.#cues.give(name, value);
  }

  awaitCue(name: string, signal: AbortSignal): Promise<unknown> {
    return this.#cues.wait(name, signal);
  }

  advanceTo(time: number): void {
    this.#clock.set(time);
  }

  blockUntil(time: number): void {
    this.#blockedUntil = time;
  }

  /** A request's id holds the run's, which the plan does not know. */
  requestOf(callId: string): string {
    return openRequests(this.snapshot.context).find(({ call }) => call.id === callId)?.id ?? callId;
  }

  restart(): unknown {
    const checkpoint = toJson(checkpointOf(this.snapshot.context, this.#now));
    this.#stop();
    return this.driver.restart?.(checkpoint);
  }

  async close(): Promise<void> {
    this.#stop();
    await this.driver.close?.();
  }

  #stop(): void {
    const actor = this.#actor;
    this.#actor = undefined;
    // Only a parent may stop its child.
    if (!actor?._parent) actor?.stop();
    this.#cues.dismiss();
  }

  #stepped(): void {
    this.#hasStepped = true;
    this.#onChange();
  }

  #until(holds: () => boolean, otherwise: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const fix = 'check your driver, or raise stepTimeoutMs';
      const late = (): void => reject(new Error(`${otherwise} within ${this.#timeoutMs} ms; ${fix}.`));
      const timer = setTimeout(late, this.#timeoutMs);
      this.#onChange = () => {
        if (!holds()) return;
        clearTimeout(timer);
        resolve();
      };
      this.#onChange();
    });
  }

  #ownDriver(): PathDriver {
    return {
      run: (prompt, options) =>
        createActor(this.machine)
          .start()
          .send({ type: 'run', prompt, ...options }),
      answer: (answer) => this.#actor?.send({ type: 'answer', answer }),
      cancel: () => this.#actor?.send({ type: 'cancel' }),
      restart: (checkpoint) => createActor(this.machine, { input: { checkpoint } }).start(),
    };
  }
}
