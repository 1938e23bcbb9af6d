import type { Outcome } from '../domain/outcome.js';
import type { Answer } from '../domain/pending.js';
import { safeFault } from '../internal/secrets.js';
import type { LoopCommand, LoopEvent, LoopInput } from '../machines/events.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { type Provisions, scopeOf } from '../machines/scope.js';
import { stopActor } from '../machines/xstate-internals.js';
import { startShared } from '../runtime/machine.js';
import type { RunHandle, StartOptions } from '../runtime/start-run.js';
import type { Store, StoreEntry } from '../stores/store.js';
import { type LogEntry, resultOf } from '../transcript/log.js';
import type { RunContext } from '../transcript/run.js';
import { carriedOf } from './admit.js';
import type { Entry } from './entries.js';
import { numbered, shownOf, summaryOf, type ThreadEvent } from './events.js';
import type { Folded, Lease, Rest, SavedMessage } from './folded.js';
import type { Settings } from './options.js';
import { checkpointAt, restore } from './reading.js';
import type { Replica } from './replica.js';
import { wasSentWith } from './senders.js';
import { toStored } from './stored-events.js';

/** An outcome, and where the thread has it, unless the store failed. */
interface Ending {
  outcome: Outcome;
  rest?: Rest;
}

/** How often a worker renews its lease, in the lease's length. */
const RENEWALS = 4;

/** Holds a thread's lease, and runs the chart until its run comes to rest. */
export class Worker {
  readonly #replica: Replica;
  readonly #settings: Settings;
  readonly #folded: Folded;
  readonly #lease: Lease;
  /** What has happened since the last write. */
  readonly #unsaved: ThreadEvent[] = [];
  #took: number;
  #context?: RunContext;
  readonly #answered = new Set<Answer>();
  #isCancelled = false;
  #handle?: RunHandle;
  #latest?: { outcome: Outcome };

  /** The thread's last entry is the lease that this worker has just taken. With no `context`, it has the thread's. */
  constructor(replica: Replica, settings: Settings, context = settings.assembly.context) {
    this.#context = context;
    this.#replica = replica;
    this.#settings = settings;
    this.#folded = replica.folded;
    this.#lease = replica.folded.lease as Lease;
    this.#took = replica.folded.took;
  }

  /** Resolves to nothing if the thread was taken over or deleted. */
  async work(): Promise<Ending | undefined> {
    let renewal: Promise<unknown> | undefined;
    // A renewal that fails is tried again at the next beat. Only the run's own writes can end the run.
    const renewed = (): void => void (renewal = undefined);
    const renew = (): unknown => (renewal ??= this.#write({ type: 'renew' }).then(renewed, renewed));
    const heartbeat = setInterval(renew, this.#lease.ms / RENEWALS);
    try {
      const outcome = await this.#follow();
      if (!outcome || !this.#isHolder) return undefined;
      if (outcome.cause !== 'store') return await this.#rest(outcome);
      this.#release(outcome.error);
      return { outcome };
    } catch (error) {
      this.#release(error);
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
  }

  get #isHolder(): boolean {
    return this.#replica.folded.lease === this.#lease;
  }

  #start(): RunHandle {
    const { assembly, inspect, threadId, stream = this.#replica.watchers > 0 } = this.#settings;
    this.#folded.check();
    const { run, next, isPaused, isUnfinished } = this.#folded;
    const saved = run && checkpointAt(run);
    const store: Store = { append: (entry) => this.#save(entry), load: async () => [] };
    const provisions: Provisions = {
      ...assembly,
      services: { ...assembly.services, store },
      context: this.#context,
      stored: { run: saved },
      threadId,
      isScreened: true,
      steer: (prompt) => this.#settings.send(prompt, { whenBusy: 'steer', context: this.#context }),
      onAnswer: ({ id, ok }) => this.#show({ type: 'answer', id, ok }),
    };
    const watch: StartOptions['watch'] = (actor) => actor.on('*', (event) => this.#hear(event));
    const start = (input: LoopInput, more: Partial<Provisions>): RunHandle =>
      startShared({ ...provisions, ...more }, { ...input, stream }, { inspect, watch, rests: true });

    if (next?.type === 'message' && !isPaused) {
      const { id, prompt, runId } = next;
      this.#took = next.seq;
      this.#show({ type: 'run', runId });
      this.#show({ type: 'message', id, prompt });
      return start({ prompt: carriedOf(prompt, assembly.policy), runId }, { after: saved, messageId: id });
    }
    const checkpoint = saved as SavedRun;
    if (isUnfinished) this.#showInterrupted(checkpoint);
    const handle = start({ checkpoint }, { checked: checkpoint });
    if (next?.type === 'message') this.#give(handle, next, carriedOf(next.prompt, assembly.policy));
    return handle;
  }

  /** A restore ends the calls that were under way, with no event. A thread's watchers have seen those calls begin. */
  #showInterrupted(checkpoint: SavedRun): void {
    for (const entry of restore(checkpoint, this.#settings).log.slice(checkpoint.log.length)) {
      if (entry.type !== 'result') continue;
      this.#show({ type: 'toolResult', id: entry.message.tool_call_id, name: entry.name, ms: 0, ...resultOf(entry) });
    }
  }

  /** Passes on what comes for the run, until it has an outcome or another worker. */
  async #follow(): Promise<Outcome | undefined> {
    const handle = this.#start();
    this.#handle = handle;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    handle.ending.then(end, end);
    while (!ended.signal.aborted) {
      if (!this.#isHolder) {
        // A call that is under way may finish, and the run then ends at its next write.
        if (!handle.actor.getSnapshot().matches({ running: 'callingTools' })) handle.send({ type: 'cancel' });
        return undefined;
      }
      this.#forward();
      if (this.#latest && handle.actor.getSnapshot().matches('pending')) {
        stopActor(handle.actor);
        return this.#latest.outcome;
      }
      await this.#replica.changed(this.#settings.pollMs, ended.signal).catch(() => {});
    }
    return (await handle.ending).outcome;
  }

  /** Offers the run each input that it has not taken. */
  #forward(): void {
    const handle = this.#handle as RunHandle;
    const { open, queue, answers } = this.#folded;
    if (open.some(({ type }) => type === 'cancel')) return void (this.#isCancelled ||= handle.send({ type: 'cancel' }));
    for (const answer of answers) {
      if (!this.#answered.has(answer) && handle.send({ type: 'answer', answer })) this.#answered.add(answer);
    }
    const steering = queue.findLast(({ steers }) => steers);
    if (steering) this.#deliver(handle, steering.seq);
  }

  /** Gives the run every waiting message up to one, so that none overtakes another. */
  #deliver(handle: RunHandle, upTo: number): void {
    for (const message of this.#folded.queue) {
      if (message.seq > this.#took && message.seq <= upTo && !this.#give(handle, message)) return;
    }
  }

  #give(handle: RunHandle, message: SavedMessage, carried = message.prompt): boolean {
    const { seq, id, prompt } = message;
    const command: LoopCommand = { type: 'message', id, prompt: carried };
    const snapshot = handle.actor.getSnapshot();
    if (snapshot.status !== 'active' || !snapshot.can(command)) return false;
    // A run that works for two senders may have the rights of neither.
    if (!wasSentWith(message, this.#context)) this.#context = this.#settings.assembly.context;
    scopeOf(snapshot.context).context = this.#context;
    // The journal may write while the chart takes the message, so it is noted first.
    this.#took = seq;
    this.#show({ type: 'message', id, prompt });
    return handle.send(command);
  }

  #hear(event: LoopEvent): void {
    if (event.type === 'outcome') this.#latest = event;
    // A run that is restored to take an input may pass through `pending`, which is no news.
    else if (event.type !== 'loop.pending' || this.#handle || !this.#folded.next) this.#show(shownOf(event));
  }

  #show(event: ThreadEvent | undefined): void {
    if (!event) return;
    const { live } = this.#lease;
    live.push(numbered(event, live.at(-1)?.seq ?? this.#folded.lastNumber));
    this.#unsaved.push(event);
    this.#replica.wake();
  }

  /** The journal's write. What the run has taken and shown is read now, in the same step as its checkpoint. */
  async #save({ data }: StoreEntry): Promise<boolean> {
    const { seq: _, ...changes } = JSON.parse(data) as { seq: number; version: number; log?: LogEntry[] };
    const events = toStored(this.#unsaved.splice(0), this.#folded.log.concat(changes.log ?? []));
    const took = this.#took > this.#folded.took ? this.#took : undefined;
    const isWritten = await this.#write({ type: 'run', changes, events, took }, () => true);
    // What was saved before this write reaches the run before it acts on the write, as by starting a call.
    if (isWritten) this.#forward();
    return isWritten ?? false;
  }

  /** The run's ending is already saved. If this write fails, the next worker only has to make it. */
  #rest(outcome: Outcome): Promise<Ending | undefined> {
    const events = toStored([...this.#unsaved, { type: 'outcome', outcome: summaryOf(outcome) }], this.#folded.log);
    return this.#write({ type: 'rest', events }, ({ lastRest }) => ({ outcome, rest: lastRest }));
  }

  /** It is not awaited, since the store may be what failed. The lease then lapses by itself. */
  #release(why: unknown): void {
    const error = safeFault(why, this.#settings.assembly.policy.secrets);
    this.#write({ type: 'release', error }).catch(() => {});
  }

  /** Resolves to nothing, and writes nothing, once the lease is another's. */
  #write<Result>(entry: Entry, then?: (folded: Folded) => Result): Promise<Result | undefined> {
    return this.#replica.append(
      this.#settings.agent,
      () => (this.#isHolder ? entry : undefined),
      (folded) => then?.(folded),
    );
  }
}
