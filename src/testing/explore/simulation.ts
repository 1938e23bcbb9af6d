import type { Answer, PendingRequest } from '../../domain/pending.js';
import { messageOf } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import { loadRun } from '../../runtime/load-checkpoint.js';
import type { StoreEntry } from '../../stores/store.js';
import { type Trace, traceRecorder } from '../invariants/index.js';
import type { Cue, Gate, Work } from '../world/gates.js';
import type { Interruption, Scenario, ScenarioCall } from '../world/scenario.js';
import { SoulError } from '../world/soul-error.js';
import { callIn, mishapIn } from '../world/turn.js';
import type { World } from '../world/world.js';
import { DENIED_PROMPT, type Witness } from './witness.js';

const RUN_ID = 'run';
/** Far more than a turn can need, so that only a run which goes round in circles gets there. */
const MAX_STEPS_PER_TURN = 200;
const DAY_MS = 86_400_000;

type Move = () => unknown;

/** Plays one scenario in a world, as the processes that host the run would. */
export class Simulation {
  /** A model call begins the next turn, unless it repeats one that a crash left without a reply. */
  #hasReplied = false;
  /** How many things have finished in this turn. */
  #finished = 0;
  #order: number[] = [];
  #interruptions: Interruption[] = [];
  #failsNextWrite = false;
  #hasRestated = false;

  constructor(
    readonly world: World,
    readonly scenario: Scenario,
    readonly witness: Witness,
  ) {}

  async play(): Promise<Trace> {
    const { world, witness } = this;
    const { inspect, traces } = traceRecorder();
    const maxSteps = MAX_STEPS_PER_TURN * ((this.scenario.turns?.length ?? 0) + 1);
    // Outside the `try`, so that a bad option is thrown as it is, and not blamed on the run.
    await world.open({ inspect, cueFor: (work) => this.#cueFor(work) });
    this.#beginTurn(0);
    try {
      await this.#restart();
      let steps = 0;
      do await world.gates.rest();
      while ((await this.#step()) && ++steps < maxSteps);
      if (steps === maxSteps) witness.report('everyRunEnds', `the run was still going after ${maxSteps} steps`);
    } catch (error) {
      if (error instanceof SoulError) throw error;
      witness.report('everyRunEnds', `the machine threw: ${messageOf(error)}`);
    } finally {
      world.kill();
    }
    if (world.refusal) witness.report('everyRequestIsValid', world.refusal);
    // A run that crashed before its first write began again. Judged together, nothing that it had done is overlooked.
    const all = traces();
    return { runId: '', agent: '', messages: [], ...all.at(-1), steps: all.flatMap(({ steps }) => steps) };
  }

  #cueFor(work: Work): Cue {
    const { world } = this;
    this.witness.onStart(work, world.subject);
    if (work.actor === 'callModel' && this.#hasReplied) this.#beginTurn((world.turn.index ?? 0) + 1);
    if (work.actor === 'screenPrompt') return { ok: (work.input as unknown) !== DENIED_PROMPT };
    return mishapIn(world.turn, work) ?? {};
  }

  #beginTurn(index: number): void {
    const { world, scenario } = this;
    // Kept scenarios count one more write at the end of a turn with calls. What they put there comes straight after it.
    const hasLastWrite = scenario.store && !!world.turn.calls?.length;
    const late = this.#interruptions.filter(({ after }) => hasLastWrite && after === this.#finished);
    world.turn = { text: world.subject.texts[0], ...scenario.turns?.[index], index };
    this.#hasReplied = false;
    this.#finished = 0;
    this.#order = [...(world.turn.order ?? [])];
    this.#interruptions = [...late.map(({ by }) => ({ by })), ...(world.turn.interruptions ?? [])];
  }

  /** Makes one thing happen, and says whether the scenario goes on. */
  async #step(): Promise<boolean> {
    const { clock, gates, snapshot, state, isPaused } = this.world;
    if (snapshot.status === 'error') throw snapshot.error;
    if (snapshot.status === 'done') return this.#afterEnding(snapshot.output.cause === 'store');
    // `timeoutMs` starts again after a pause, unless the run waits inline.
    if (isPaused && this.scenario.answerBy !== 'waitFor') this.witness.waitedMs = 0;
    const due = this.#interruptions.findIndex(({ after = 0 }) => after === this.#finished);
    if (due >= 0) return this.#interrupt(this.#interruptions.splice(due, 1)[0] as Interruption).then(() => true);
    this.#finished++;
    const moves = [...gates.waiting.flatMap((gate) => this.#opening(gate)), ...this.#answers()];
    const move = moves[moves.length > 1 ? (this.#order.shift() ?? 0) % moves.length : 0];
    await move?.();
    // A deadline that is still far off would end a run that hangs, and so hide the fault.
    const mayWait = isPaused || clock.isAwaited || (clock.next?.at ?? Infinity) <= clock.now;
    if (move || (mayWait && this.#fireTimer())) return true;
    if (!isPaused) this.witness.report('everyRunEnds', `the run hangs in ${state}`);
    return false;
  }

  /** A run whose store failed is resumed, and any other ending is asked for once more, to see that it was saved. */
  async #afterEnding(hasStoreFailed: boolean): Promise<boolean> {
    if (!this.scenario.store || this.#hasRestated) return false;
    this.#hasRestated = !hasStoreFailed;
    const saved = (await loadRun(this.world.store, RUN_ID))?.checked;
    if (!hasStoreFailed && !saved?.stop && !saved?.verdict?.ok) {
      this.witness.report('everyEndingIsSaved', 'the run ended, and the store does not know');
      return false;
    }
    await this.#restart();
    return true;
  }

  async #interrupt({ by }: Interruption): Promise<void> {
    const { actor, gates, store, subject } = this.world;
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
      if (actor === 'callModel') this.#hasReplied = true;
      open(fails ? { fault: 'throws' } : {});
    };
    return [move];
  }

  /** The answers that the host could give now. */
  #answers(): Move[] {
    const { answerBy } = this.scenario;
    const { actor, requests, isPaused } = this.world;
    if (answerBy === 'waitFor' || (answerBy === 'resume' && !isPaused)) return [];
    const give = (answer: Answer): unknown =>
      answerBy ? this.#restart([answer]) : actor?.send({ type: 'answer', answer });
    return requests.flatMap((request) => this.#answering(request, give));
  }

  #answering({ id, call, problem }: PendingRequest, give: (answer: Answer) => unknown): Move[] {
    const { turn } = this.world;
    const { answer, edit }: Partial<ScenarioCall> =
      call.id === id ? { answer: turn.answer } : (callIn(turn, call.id) ?? {});
    // An edit voids earlier answers, so to edit each request would go on for ever.
    const args = id.endsWith('.0') && !problem && !answer ? edit : undefined;
    const move = (): unknown => {
      if (args) this.witness.onEdit(call.id);
      return give(defined({ id, ok: !answer, args }));
    };
    return answer === 'unanswered' ? [] : [move];
  }

  #fireTimer(): boolean {
    const { clock } = this.world;
    if (clock.next) this.#passTime(Math.max(0, clock.next.at - clock.now));
    return clock.fireNext();
  }

  #passTime(ms: number): void {
    const { clock, isPaused } = this.world;
    clock.now += ms;
    if (!isPaused) this.witness.workedMs += ms;
    if (!isPaused || this.scenario.answerBy === 'waitFor') this.witness.waitedMs += ms;
  }

  /** Goes on in a new process: from the store if there is one, and from the prompt if nothing was saved. */
  async #restart(answers?: Answer[]): Promise<void> {
    const { world } = this;
    const carried = answers && world.checkpoint;
    if (world.actor) {
      world.kill();
      await world.loadAgent();
    }
    const checkpoint = this.scenario.store ? (await loadRun(world.store, RUN_ID))?.checked : carried;
    this.witness.workedMs = checkpoint?.wallMs ?? 0;
    this.witness.waitedMs = 0;
    world.start(checkpoint ? { checkpoint, answers } : { prompt: world.subject.prompt, runId: RUN_ID });
  }
}
