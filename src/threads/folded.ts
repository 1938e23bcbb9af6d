import type { Answer, PendingRequest } from '../domain/pending.js';
import { checkSaved } from '../machines/saving/read-checkpoint.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { requestsIn } from '../runtime/saved-requests.js';
import { refuseNewer } from '../stores/checkpoint.js';
import { applyChanges } from '../stores/entries.js';
import type { LogEntry } from '../transcript/log.js';
import type { Input, Stamped } from './entries.js';
import { type NumberedEvent, numbered, type OutcomeSummary, type ThreadEvent } from './events.js';
import { fromStored, type StoredEvent } from './stored-events.js';

/** More numbers than a worker can have shown without saving them. The next one skips these, so none is used twice. */
const UNSAVED_NUMBERS = 1e9;

/** Where a run came to rest. Its log is the first `logLength` entries of the thread's. */
export interface Rest {
  outcome: OutcomeSummary;
  run: SavedRun;
  logLength: number;
}

/** An input, and the first rest after the run took it. */
export type SavedInput = Input & { seq: number; rest?: Rest };
export type SavedMessage = SavedInput & { type: 'message' };

export interface Lease {
  by: string;
  ms: number;
  /** The worker's events as they happen, if it is in this process. */
  live: NumberedEvent[];
}

/** What a thread's entries add up to. Every process that has read the same entries holds the same. */
export class Folded {
  /** How many entries there are. */
  length = 0;
  agent?: string;
  /** The latest run's checkpoint, with the whole log. Its log grows in place. */
  run?: SavedRun;
  /** The run has been written since it last came to rest. */
  isUnfinished = false;
  lastRest?: Rest;
  lease?: Lease;
  /** The latest sign that the thread's work is in hand: an entry of a worker, or the input that ended a quiet. */
  pulse: { at: number } = { at: 0 };
  readonly messages: Map<string, SavedMessage> = new Map();
  /** The inputs that have no outcome yet, in order. */
  open: SavedInput[] = [];
  /** The runs have taken every message up to this entry. */
  took = -1;
  readonly events: NumberedEvent[] = [];
  lastNumber = 0;
  /** The last number before the latest run's first event. */
  runAfter = 0;
  readonly #takenAnswers = new WeakSet<Answer>();
  #checked?: SavedRun;
  /** The input that a worker gave up on before its run had written anything. */
  #released?: SavedInput;
  /** The input with which the run last left its rest. */
  #opener?: SavedInput;

  get log(): LogEntry[] {
    return this.run?.log ?? [];
  }

  /** There is work to do, whether or not anyone is doing it. */
  get isBusy(): boolean {
    return this.lease !== undefined || this.isUnfinished || this.open.length > 0;
  }

  /** A worker has given up the work that comes next, so nobody has it in hand. */
  get isAbandoned(): boolean {
    return !this.lease && (this.isUnfinished || (this.next !== undefined && this.next === this.#released));
  }

  /** The latest run had come to rest on its requests. */
  get isPaused(): boolean {
    return this.lastRest?.outcome.status === 'pending';
  }

  /** The answers that the run has not taken. */
  get answers(): Answer[] {
    const given = this.open.flatMap((input) => (input.type === 'answers' ? input.answers : []));
    return given.filter((answer) => !this.#takenAnswers.has(answer));
  }

  /** Those of them that the run waits for. */
  get due(): Answer[] {
    const waitsFor = requestsIn(this.run).map(({ id }) => id);
    return this.answers.filter(({ id }) => waitsFor.includes(id));
  }

  /** The messages that no run has taken. */
  get queue(): SavedMessage[] {
    return this.open.filter((input): input is SavedMessage => input.type === 'message' && input.seq > this.took);
  }

  /** What the next worker begins with. Answers and cancels are for the run as it stands, so they go first. */
  get next(): SavedInput | undefined {
    if (this.isUnfinished) return undefined;
    const forRun = this.open.find(({ type }) => type !== 'message');
    return this.isPaused ? (forRun ?? this.queue[0]) : this.queue[0];
  }

  /** The inputs that the worker works for. There are none if nobody asked for the work, as when a request expires. */
  get served(): SavedInput[] {
    const taken = this.open.filter(({ type, seq }) => type === 'message' && seq <= this.took);
    return this.#opener ? [this.#opener, ...taken] : [];
  }

  /** The requests that can still be answered. */
  get requests(): PendingRequest[] {
    // The worker is refusing them, to take that message.
    if (this.lease && this.next?.type === 'message') return [];
    const answered = this.answers.map(({ id }) => id);
    return requestsIn(this.run).filter(({ id }) => !answered.includes(id));
  }

  /** It throws a `ResumeError` if the run cannot be continued. Checking reads the whole log, so folding leaves it out. */
  check(): void {
    if (this.run && this.run !== this.#checked) checkSaved({ ...this.run, seq: 0 });
    this.#checked = this.run;
  }

  /** It throws if the entry does not fit. */
  add(entry: Stamped): void {
    const isInput = entry.type === 'message' || entry.type === 'answers' || entry.type === 'cancel';
    if (!isInput || !this.isBusy) this.pulse = { at: entry.at };
    this.agent ??= entry.agent;
    this.length += 1;
    if (isInput) {
      this.open.push(entry);
      if (entry.type === 'message') this.messages.set(entry.id, entry);
    } else if (entry.type === 'lease') {
      if (this.lease) this.#dropUnsaved();
      if (!this.isUnfinished) this.#opener = this.next;
      this.lease = { by: entry.by, ms: entry.ms, live: [] };
    } else if (entry.type === 'run') {
      refuseNewer(entry.changes.version, "The thread's run");
      const isSound = this.run === this.#checked && this.lease?.live.length;
      this.run = applyChanges({ ...this.run }, entry.changes) as unknown as SavedRun;
      // What a worker in this process has written needs no check.
      if (isSound) this.#checked = this.run;
      this.isUnfinished = true;
      this.took = entry.took ?? this.took;
      this.#showStored(entry.events);
    } else if (entry.type === 'rest') {
      this.#showStored(entry.events);
      this.#rest();
    } else if (entry.type === 'release') {
      this.#dropUnsaved();
      this.#show({ type: 'interrupted', error: entry.error });
      this.#released = this.next;
      this.lease = undefined;
    }
  }

  #rest(): void {
    const last = this.events.at(-1)?.event;
    if (last?.type !== 'outcome' || !this.run) throw new TypeError('It holds no outcome.');
    const rest: Rest = { outcome: last.outcome, run: this.run, logLength: this.log.length };
    const { due } = this;
    const isSettled = (input: SavedInput): boolean => {
      if (input.type === 'message') return input.seq <= this.took;
      if (rest.outcome.status !== 'pending') return true;
      return input.type === 'answers' && !input.answers.some((answer) => due.includes(answer));
    };
    for (const input of this.open.filter(isSettled)) input.rest = rest;
    this.open = this.open.filter((input) => !input.rest);
    this.lastRest = rest;
    this.isUnfinished = false;
    this.lease = undefined;
  }

  #dropUnsaved(): void {
    this.lastNumber += UNSAVED_NUMBERS;
    // Unless a reply was the last thing saved, the worker may have been streaming one.
    if (this.log.at(-1)?.type !== 'reply') this.#show({ type: 'discard' });
  }

  #showStored(events: readonly StoredEvent[]): void {
    for (const event of events)
      this.#show(fromStored(event, this.log, (id) => (this.messages.get(id) as SavedMessage).prompt));
  }

  #show(event: ThreadEvent): void {
    if (event.type === 'run') this.runAfter = this.lastNumber;
    const answer = event.type === 'answer' && this.answers.find(({ id }) => id === event.id);
    if (answer) this.#takenAnswers.add(answer);
    const shown = numbered(event, this.lastNumber);
    this.events.push(shown);
    this.lastNumber = shown.seq;
  }
}
