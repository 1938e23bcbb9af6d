import type { Answer, PendingRequest } from '../../domain/pending.js';
import { messageOf } from '../../internal/fault.js';
import { loadRun } from '../../runtime/load-checkpoint.js';
import type { StoreEntry } from '../../stores/store.js';
import { type Trace, traceRecorder } from '../invariants/index.js';
import type { Gate } from '../world/gates.js';
import type { World } from '../world/world.js';
import type { Interruption, Scenario } from './scenario.js';
import { DENIED_PROMPT, Turns } from './turns.js';
import { Witness } from './witness.js';

const RUN_ID = 'run';
/** Far more than a turn can need, so that only a run which goes round in circles gets there. */
const MAX_STEPS_PER_TURN = 200;
const DAY_MS = 86_400_000;

type Move = () => unknown;

/** Plays one scenario in a world, as the processes that host the run would. */
export class Simulation {
  readonly witness = new Witness();
  readonly #world: World;
  readonly #scenario: Scenario;
  readonly #turns: Turns;
  #failsNextWrite = false;
  #hasRestated = false;

  constructor(world: World, scenario: Scenario) {
    this.#world = world;
    this.#scenario = scenario;
    this.#turns = new Turns(scenario);
  }

  async play(): Promise<Trace> {
    const { witness } = this;
    const { inspect, traces } = traceRecorder();
    const maxSteps = MAX_STEPS_PER_TURN * ((this.#scenario.turns?.length ?? 0) + 1);
    // Outside the `try`, so that a bad option is thrown as it is, and not blamed on the run.
    const world: World = await this.#world.open({
      inspect,
      cueFor: (work) => {
        witness.onStart(work, world.subject);
        return this.#turns.cueFor(work, world.subject.texts[0]);
      },
    });
    try {
      await this.#restart();
      let steps = 0;
      do await world.gates.rest();
      while ((await this.#step()) && ++steps < maxSteps);
      if (steps === maxSteps) witness.report('everyRunEnds', `the run was still going after ${maxSteps} steps`);
    } catch (error) {
      witness.report('everyRunEnds', `the machine threw: ${messageOf(error)}`);
    } finally {
      world.kill();
    }
    if (world.refusal) witness.report('everyRequestIsValid', world.refusal);
    // A run that crashed before its first write began again. Judged together, nothing that it had done is overlooked.
    const all = traces();
    return { runId: '', agent: '', messages: [], ...all.at(-1), steps: all.flatMap(({ steps }) => steps) };
  }

  /** Makes one thing happen, and says whether the scenario goes on. */
  async #step(): Promise<boolean> {
    const { clock, gates, snapshot, state } = this.#world;
    if (snapshot.status === 'error') throw snapshot.error;
    if (snapshot.status === 'done') return this.#afterEnding(snapshot.output.cause === 'store');
    const isPaused = state === 'pending';
    // `timeoutMs` starts again after a pause, unless the run waits inline.
    if (isPaused && this.#scenario.answerBy !== 'waitFor') this.witness.waitedMs = 0;
    const interruption = this.#turns.takeInterruption();
    if (interruption) return this.#interrupt(interruption).then(() => true);
    const move = this.#turns.choose([...gates.waiting.flatMap((gate) => this.#opening(gate)), ...this.#answers()]);
    await move?.();
    // A deadline that is still far off would end a run that hangs, and so hide the fault.
    const mayWait = isPaused || clock.isAwaited || (clock.next?.at ?? Infinity) <= clock.now;
    if (move || (mayWait && this.#fireTimer())) return true;
    if (!isPaused) this.witness.report('everyRunEnds', `the run hangs in ${state}`);
    return false;
  }

  /** A run whose store failed is resumed, and any other ending is asked for once more, to see that it was saved. */
  async #afterEnding(hasStoreFailed: boolean): Promise<boolean> {
    if (!this.#scenario.store || this.#hasRestated) return false;
    this.#hasRestated = !hasStoreFailed;
    const saved = (await loadRun(this.#world.store, RUN_ID))?.checked;
    if (!hasStoreFailed && !saved?.stop && !saved?.verdict?.ok) {
      this.witness.report('everyEndingIsSaved', 'the run ended, and the store does not know');
      return false;
    }
    await this.#restart();
    return true;
  }

  async #interrupt(by: Interruption['by']): Promise<void> {
    const { actor, gates, store, subject } = this.#world;
    const write = gates.waiting.find((gate) => gate.actor === 'journal');
    if (by === 'cancel') actor?.send({ type: 'cancel' });
    if (by === 'message') actor?.send({ type: 'message', prompt: subject.prompt });
    this.witness.hasDeniedMessage ||= by === 'deniedMessage';
    if (by === 'deniedMessage') actor?.send({ type: 'message', prompt: DENIED_PROMPT });
    if (by === 'timerFires') this.#fireTimer();
    if (by === 'clockJumps') this.#passTime(DAY_MS);
    if (by === 'storeFails') this.#failsNextWrite = true;
    if (by === 'crashAfterWrite' && write) await store.append(write.input.entry as StoreEntry);
    if (by === 'crash' || by === 'crashAfterWrite') await this.#restart();
  }

  #opening({ actor, input, open }: Gate): Move[] {
    if (actor === 'waitFor') return this.#answering(input.request as PendingRequest, open);
    const move = (): void => {
      const fails = actor === 'journal' && this.#failsNextWrite;
      if (actor === 'journal') this.witness.onSending(input, 'the store');
      if (fails) this.#failsNextWrite = false;
      if (actor === 'callModel') this.#turns.hasReplied = true;
      open(fails ? { fault: 'throws' } : {});
    };
    return [move];
  }

  /** The answers that the host could give now. */
  #answers(): Move[] {
    const { answerBy } = this.#scenario;
    const { actor, requests, state } = this.#world;
    if (answerBy === 'waitFor' || (answerBy === 'resume' && state !== 'pending')) return [];
    const give = (answer: Answer): unknown =>
      answerBy ? this.#restart([answer]) : actor?.send({ type: 'answer', answer });
    return requests.flatMap((request) => this.#answering(request, give));
  }

  #answering(request: PendingRequest, give: (answer: Answer) => unknown): Move[] {
    const answer = this.#turns.answerTo(request);
    if (!answer) return [];
    const move = (): unknown => {
      if (answer.args) this.witness.onEdit(request.call.id);
      return give(answer);
    };
    return [move];
  }

  #fireTimer(): boolean {
    const { clock } = this.#world;
    const timer = clock.next;
    if (!timer) return false;
    this.#passTime(Math.max(0, timer.at - clock.now));
    clock.fire(timer);
    return true;
  }

  #passTime(ms: number): void {
    const isPaused = this.#world.state === 'pending';
    this.#world.clock.now += ms;
    if (!isPaused) this.witness.workedMs += ms;
    if (!isPaused || this.#scenario.answerBy === 'waitFor') this.witness.waitedMs += ms;
  }

  /** Goes on in a new process: from the store if there is one, and from the prompt if nothing was saved. */
  async #restart(answers?: Answer[]): Promise<void> {
    const world = this.#world;
    const carried = answers && world.checkpoint;
    if (world.actor) {
      world.kill();
      await world.loadAgent();
    }
    const checkpoint = this.#scenario.store ? (await loadRun(world.store, RUN_ID))?.checked : carried;
    this.witness.workedMs = checkpoint?.wallMs ?? 0;
    this.witness.waitedMs = 0;
    world.start(checkpoint ? { checkpoint, answers } : { prompt: world.subject.prompt, runId: RUN_ID });
  }
}
