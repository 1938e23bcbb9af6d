import { type Actor, createActor } from 'xstate';
import type { WaitFor } from '../../actors/workbench.js';
import { loadCheckpoint } from '../../agent/resume.js';
import type { Answer, PendingRequest } from '../../domain/pending.js';
import { openRequests } from '../../guards/requests.js';
import { messageOf } from '../../internal/fault.js';
import { toJson } from '../../internal/json.js';
import type { LoopMachine } from '../../machines/loop.js';
import { checkpointOf } from '../../machines/to-checkpoint.js';
import type { Checkpoint } from '../../stores/checkpoint.js';
import { type Trace, traceRecorder } from '../invariants/index.js';
import { Clock } from './clock.js';
import { GatedStore } from './gated-store.js';
import { Gates } from './gates.js';
import type { ExploreOptions } from './options.js';
import type { INTERRUPTIONS, Scenario } from './scenario.js';
import { gatedModel, scriptedMachine, type World } from './scripted-machine.js';
import { Turns } from './turns.js';
import { Witness } from './witness.js';

const RUN_ID = 'run';
/** Far more than a turn can need, so that only a run which goes round in circles gets there. */
const MAX_STEPS_PER_TURN = 200;
const DAY_MS = 86_400_000;

type Move = () => void | Promise<void>;

/** Plays one scenario on the real machine, as the processes that host it would. */
export class Simulation {
  readonly #scenario: Scenario;
  readonly #world: World;
  readonly #store: GatedStore | undefined;
  readonly #nextMachine: () => LoopMachine;
  readonly #recorder = traceRecorder();
  #actor: Actor<LoopMachine> | undefined;
  #hasRestated = false;

  constructor(options: ExploreOptions, scenario: Scenario) {
    const gates = new Gates();
    this.#scenario = scenario;
    const turns = new Turns(scenario.turns ?? []);
    this.#world = { gates, turns, model: gatedModel(gates, turns), clock: new Clock(), witness: new Witness() };
    this.#store = scenario.store ? new GatedStore(gates) : undefined;
    const waitFor = scenario.answerBy === 'waitFor' ? this.#waitFor : undefined;
    const build = (): LoopMachine => scriptedMachine(options, this.#world, { store: this.#store, waitFor });
    // Built here in any case, so that a bad option is thrown as it is, and not blamed on the run.
    const shared = build();
    this.#nextMachine = () => (typeof options.agent === 'function' && this.#actor ? build() : shared);
  }

  async play(): Promise<{ traces: Trace[]; findings: Witness['findings'] }> {
    const { gates, witness } = this.#world;
    const maxSteps = MAX_STEPS_PER_TURN * ((this.#scenario.turns?.length ?? 0) + 1);
    try {
      await this.#restart();
      let steps = 0;
      do await gates.rest();
      while ((await this.#step()) && ++steps < maxSteps);
      if (steps === maxSteps) witness.report('everyRunEnds', `the run was still going after ${maxSteps} steps`);
    } catch (error) {
      witness.report('everyRunEnds', `the machine threw: ${messageOf(error)}`);
    } finally {
      this.#kill();
    }
    try {
      this.#world.model.assertDone();
    } catch (error) {
      witness.report('everyRequestIsValid', messageOf(error));
    }
    return { traces: this.#recorder.traces(), findings: witness.findings };
  }

  get #snapshot(): ReturnType<Actor<LoopMachine>['getSnapshot']> {
    return (this.#actor as Actor<LoopMachine>).getSnapshot();
  }

  /** Makes one thing happen, and says whether the scenario goes on. */
  async #step(): Promise<boolean> {
    const { clock, gates, turns, witness } = this.#world;
    const { status, error, output, value } = this.#snapshot;
    if (status === 'error') throw error;
    if (status === 'done') return this.#afterEnding(output?.cause === 'store');
    // `timeoutMs` starts again after a pause, unless the run waits inline.
    if (value === 'pending' && this.#scenario.answerBy !== 'waitFor') witness.waitedMs = 0;
    const interruption = turns.takeInterruption();
    if (interruption) {
      await this.#interrupt(interruption);
      return true;
    }
    const move = turns.choose<Move>([...[...gates.waiting].map(({ open }) => open), ...this.#answers()]);
    await move?.();
    // A deadline that is still far off would end a run that hangs, and so hide the fault.
    const mayWait = clock.hasTimerDue || value === 'pending' || this.#snapshot.matches({ running: 'backingOff' });
    if (move || (mayWait && this.#fireTimer())) return true;
    if (value !== 'pending') witness.report('everyRunEnds', `the run hangs in ${JSON.stringify(value)}`);
    return false;
  }

  /** A run whose store failed is resumed, and any other ending is asked for once more, to see that it was saved. */
  async #afterEnding(hasStoreFailed: boolean): Promise<boolean> {
    if (!this.#store || this.#hasRestated) return false;
    this.#hasRestated = !hasStoreFailed;
    const saved = await loadCheckpoint(this.#store, RUN_ID);
    if (!hasStoreFailed && !saved?.stop && !saved?.verdict?.ok) {
      this.#world.witness.report('everyEndingIsSaved', 'the run ended, and the store does not know');
      return false;
    }
    await this.#restart();
    return true;
  }

  async #interrupt(by: (typeof INTERRUPTIONS)[number]): Promise<void> {
    if (by === 'cancel') this.#actor?.send({ type: 'cancel' });
    if (by === 'timerFires') this.#fireTimer();
    if (by === 'clockJumps') this.#passTime(DAY_MS);
    if (!this.#store) return;
    if (by === 'storeFails') this.#store.failNextWrite();
    if (by === 'crashAfterWrite') await this.#store.landWrite();
    if (by === 'crash' || by === 'crashAfterWrite') await this.#restart();
  }

  /** The answers that the host could give now. */
  #answers(): Move[] {
    const { answerBy } = this.#scenario;
    const { context, value } = this.#snapshot;
    if (answerBy === 'waitFor' || (answerBy === 'resume' && value !== 'pending')) return [];
    return openRequests(context).flatMap((request): Move[] => {
      const answer = this.#answerTo(request);
      if (!answer) return [];
      if (!answerBy) return [() => this.#actor?.send({ type: 'answer', answer })];
      return [() => this.#restart([answer], toJson(checkpointOf(context, this.#world.clock.now)))];
    });
  }

  #answerTo(request: PendingRequest): Answer | undefined {
    const plan = this.#world.turns.answerTo(request);
    return plan === 'unanswered' ? undefined : { id: request.id, ok: plan !== 'refused' };
  }

  readonly #waitFor: WaitFor = async (request, { signal }) => {
    const answer = this.#answerTo(request);
    if (!answer) return new Promise(() => {});
    await this.#world.gates.pass('answer', signal);
    return answer;
  };

  #fireTimer(): boolean {
    const timer = this.#world.clock.takeNext();
    this.#passTime(timer?.inMs ?? 0);
    timer?.fire();
    return timer !== undefined;
  }

  #passTime(ms: number): void {
    const { clock, witness } = this.#world;
    const isPending = this.#snapshot.value === 'pending';
    clock.now += ms;
    if (!isPending) witness.workedMs += ms;
    if (!isPending || this.#scenario.answerBy === 'waitFor') witness.waitedMs += ms;
  }

  /** Goes on in a new process: from the store if there is one, and from the prompt if nothing was saved. */
  async #restart(answers?: Answer[], carried?: Checkpoint): Promise<void> {
    const { clock, witness } = this.#world;
    this.#kill();
    const checkpoint = this.#store ? await loadCheckpoint(this.#store, RUN_ID) : carried;
    witness.workedMs = checkpoint?.spent.wallMs ?? 0;
    witness.waitedMs = 0;
    const input = checkpoint ? { checkpoint, answers } : { prompt: 'Go.', runId: RUN_ID };
    this.#actor = createActor(this.#nextMachine(), { input, clock, inspect: this.#recorder.inspect });
    // With no listener, XState would throw the error again, out of band; `#step` reads it from the snapshot.
    this.#actor.subscribe({ error: () => {} });
    this.#actor.start();
  }

  #kill(): void {
    this.#actor?.stop();
    this.#store?.disconnect();
    // A machine that has thrown leaves its children running, and a held request would keep the process alive.
    for (const { open } of this.#world.gates.waiting) open();
  }
}
