import { type Actor, type AnyMachineSnapshot, createActor, type InspectionEvent, type SnapshotFrom } from 'xstate';
import { transitionIds } from '../../diagram/graph.js';
import type { PendingRequest } from '../../domain/pending.js';
import { openRequests } from '../../guards/approvals.js';
import { defined, toJson } from '../../internal/json.js';
import type { LoopContext } from '../../machines/context.js';
import type { LoopEvent, LoopInput } from '../../machines/events.js';
import { type LoopChart } from '../../machines/loop.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import { checkpointOf, type SavedRun } from '../../machines/saving/to-checkpoint.js';
import { statePath } from '../../machines/state-path.js';
import { activeStatesOf, parentOf, transitionsOf } from '../../machines/xstate-internals.js';
import type { Consultation } from '../../rules/consult.js';
import { memoryStore } from '../../stores/memory/memory-store.js';
import { takenIn } from '../coverage/rule-items.js';
import { buildSubject, type Subject, type WorldOptions } from './build.js';
import { Clock } from './clock.js';
import { type Cue, Gates, type Work } from './gates.js';
import { SoulError } from './soul-error.js';
import { callIn, replyIn, type Turn } from './turn.js';

/** What one run in a world is given. */
export interface RunSetup {
  /** When it begins; 0 by default. */
  epoch?: number;
  inspect?: (event: InspectionEvent) => void;
  /**
   * Gives an actor its cue as it starts. The actor then does its work, and its result waits at a gate. Without this,
   * the actor waits at a gate before it works, and its cue comes from whoever opens that.
   */
  cueFor?: (work: Work) => Cue;
}

/**
 * All that lies outside an agent's real machine: the model, tools, verifier, store, people and time. It knows no
 * state of the chart. What can happen next follows from the work that waits at its gates, the open requests and the
 * timers. It hosts one run at a time.
 */
export class World {
  subject!: Subject;
  actor?: Actor<LoopChart>;
  clock = new Clock(0);
  gates = new Gates();
  store = memoryStore();
  /** The model's latest turn, which says what its calls return. */
  turn: Turn = {};
  /** The cues of the work that has started, by its actor's name and by its call's id and key. */
  cues = new Map<unknown, Cue>();
  /** The work that began last, jobs apart, and what the model says if that asks it. */
  latest: { actor?: string; reply?: Cue['reply'] } = {};
  /** What the run has emitted, for its player to take. */
  emitted: LoopEvent[] = [];
  /** The ids of the states and transitions that the run has gone through. */
  visited = new Set<string>();
  /** How many events the machine has dealt with. */
  steps = 0;
  /** Why the scripted server refused a request, if it did. */
  refusal?: string;
  readonly #options: WorldOptions;
  #setup: RunSetup = {};

  constructor(options: WorldOptions) {
    this.#options = options;
  }

  get snapshot(): SnapshotFrom<LoopChart> {
    return (this.actor as Actor<LoopChart>).getSnapshot();
  }

  get state(): string {
    return statePath(this.snapshot.value);
  }

  get isPaused(): boolean {
    return this.snapshot.matches('pending');
  }

  get requests(): PendingRequest[] {
    return openRequests(this.snapshot.context);
  }

  get checkpoint(): SavedRun {
    return toJson(checkpointOf(this.snapshot.context));
  }

  isReal(part: string): boolean {
    return this.#options.real?.includes(part) ?? false;
  }

  /** Clears the world for a new run. */
  async open(setup: RunSetup = {}): Promise<this> {
    this.#setup = setup;
    this.clock = new Clock(setup.epoch ?? 0);
    this.gates = new Gates();
    this.store = memoryStore();
    this.turn = {};
    this.cues = new Map();
    this.emitted = [];
    this.visited = new Set();
    this.refusal = undefined;
    await this.loadAgent();
    return this;
  }

  /** An agent that a function makes is made anew, and so loses its state. Any other is built once. */
  async loadAgent(): Promise<void> {
    if (!this.subject || typeof this.#options.agent === 'function')
      this.subject = await buildSubject(this.#options, this);
  }

  start(input?: LoopInput): Actor<LoopMachine> {
    const actor = createActor(this.subject.machine, { input });
    // One that has failed in its first step is never adopted, and starting it would throw out of band.
    const { status, error, context } = actor.getSnapshot();
    if (status === 'error') throw error;
    const { stop } = context as LoopContext;
    if (stop?.cause === 'hook' && stop.hook === 'soul') throw new SoulError(stop.error.message);
    return actor.start();
  }

  /** The process dies, and all that it had under way is lost. */
  kill(): void {
    // Only a parent may stop its child.
    if (this.actor && !parentOf(this.actor)) this.actor.stop();
    this.actor = undefined;
    // A write or a request that is left waiting would keep its timer, and so the process, alive.
    for (const { open } of this.gates.waiting) open({ fault: 'throws' });
  }

  /** Does an actor's work once it has its cue. If that is known, it starts at once, and so keeps its place in line. */
  async perform<T>(work: Work, signal: AbortSignal, run: (cue: Cue) => PromiseLike<T>): Promise<T> {
    const { actor, input } = work;
    const given = this.#setup.cueFor?.(work) ?? (await this.gates.pass(work, signal));
    signal.throwIfAborted();
    if (given.turn) this.turn = { index: input.turn as number, ...given.turn };
    if (given.turn?.blocks) this.clock.now = this.clock.next?.at ?? this.clock.now;
    const cue = { ...given, ...defined({ result: callIn(this.turn, input?.id)?.result }) };
    for (const key of [actor, input?.id, input?.callKey]) this.cues.set(key, cue);
    if (actor !== 'runJob') this.latest = { actor, reply: actor === 'callModel' ? replyIn(this.turn) : cue.reply };
    if (actor === 'consultRules') this.#visitRules(input as Partial<Consultation>);
    return run(cue);
  }

  async holdResult(actor: string, signal: AbortSignal): Promise<void> {
    if (this.#setup.cueFor) await this.gates.pass({ actor, input: {} }, signal);
  }

  adopt(actor: Actor<LoopChart>): void {
    this.actor = actor;
    actor.on('*', (event) => this.emitted.push(event));
    // With no listener, XState would throw the error again, out of band. The players read it from the snapshot.
    actor.subscribe({ error: () => this.#stepped() });
  }

  observe(event: InspectionEvent): void {
    this.#setup.inspect?.(event);
    if (event.actorRef !== this.actor) return;
    if (event.type === '@xstate.snapshot' && !this.snapshot.matches('idle')) this.#stepped();
    if (event.type !== '@xstate.microstep') return;
    const snapshot = event.snapshot as AnyMachineSnapshot;
    for (const { id } of activeStatesOf(snapshot)) this.visited.add(id);
    for (const transition of transitionsOf(event)) {
      const id = transitionIds(snapshot.machine).get(transition);
      if (id) this.visited.add(id).add(transition.source.id);
    }
  }

  #visitRules({ events = [], standings }: Partial<Consultation>): void {
    for (const [index, rule] of this.subject.rules.entries())
      for (const id of takenIn(rule, events, standings?.[index]?.state)) this.visited.add(id);
  }

  #stepped(): void {
    this.steps++;
    this.gates.wake();
  }
}
