import { messageOf } from '../internal/fault.js';
import { randomId } from '../internal/random-id.js';
import { inTime } from '../stores/in-time.js';
import { ResumeError } from '../stores/resume-error.js';
import { loadFrom, type Store, type StoreEntry } from '../stores/store.js';
import { type Entry, readEntry, writeEntry } from './entries.js';
import { Folded } from './folded.js';
import type { StoredEvent } from './stored-events.js';
import { ThreadError } from './thread-error.js';

/** How many threads of one store stay in memory, unless more are in use. */
const MAX_KEPT = 100;

const replicas = new WeakMap<Store, Map<string, Replica>>();

/** This process's copy of a thread. All of its users share it, so an entry is read and folded once. */
export class Replica {
  readonly id: string;
  /** Names this process in entries. */
  readonly by: string = randomId().slice(0, 8);
  /** It is replaced if the thread is deleted. */
  folded: Folded = new Folded();
  watchers = 0;
  readonly #store: Store;
  readonly #sleepers = new Set<(error?: unknown) => void>();
  #users = 0;
  #lastText?: string;
  #lastAccess: Promise<unknown> = Promise.resolve();
  #poll?: ReturnType<typeof setTimeout>;

  private constructor(store: Store, id: string) {
    this.#store = store;
    this.id = id;
  }

  /** The copy stays in memory at least until `close`. */
  static open(store: Store, id: string): Replica {
    const kept = replicas.get(store) ?? new Map<string, Replica>();
    const replica = kept.get(id) ?? new Replica(store, id);
    replica.#users += 1;
    // Deleting first keeps the map in order of use.
    kept.delete(id);
    replicas.set(store, kept.set(id, replica));
    for (const old of kept.values()) {
      if (kept.size <= MAX_KEPT) break;
      if (old.#users === 0) kept.delete(old.id);
    }
    return replica;
  }

  close(): void {
    this.#users -= 1;
    if (this.#users > 0) return;
    clearTimeout(this.#poll);
    this.#poll = undefined;
  }

  /** Reads what other processes have added, and refuses another agent's thread. */
  async refresh(agent: string): Promise<void> {
    await this.#inTurn(() => this.#catchUp());
    this.refuseOther(agent);
  }

  refuseOther(agent: string): void {
    const { agent: owner = agent } = this.folded;
    if (owner === agent) return;
    const message = `The thread "${this.id}" is of a different agent, "${owner}"; "${agent}" cannot open it.`;
    throw new ResumeError('otherAgent', message);
  }

  /**
   * Adds the entry that `decide` gives, if any. When another process was first, it catches up and decides again.
   * `then` sees the thread with that entry as its last.
   */
  append<Result>(
    agent: string,
    decide: (folded: Folded) => Entry | undefined,
    then: (folded: Folded) => Result,
  ): Promise<Result | undefined> {
    return this.#inTurn(async () => {
      for (let entry = decide(this.folded); entry; entry = decide(this.folded)) {
        this.refuseOther(agent);
        const { folded } = this;
        const seq = folded.length;
        const write = {
          runId: this.id,
          seq,
          agent,
          data: writeEntry(entry, seq, agent),
          status: statusOf(entry, folded),
        };
        if ((await this.#ask(() => this.#store.append(write))) === true) {
          this.#fold([write.data]);
          return then(folded);
        }
        await this.#catchUp();
        if (this.folded === folded && folded.length === seq)
          throw this.#failure('it refused an entry that was in place');
      }
      return undefined;
    });
  }

  /** Resolves on any news, and at the latest after one look at the store, which all who wait share. */
  changed(pollMs: number, signal?: AbortSignal): Promise<void> {
    if (!this.#poll) this.#pollIn(pollMs);
    return new Promise((resolve, reject) => {
      const sleeper = (error?: unknown): void => {
        this.#sleepers.delete(sleeper);
        signal?.removeEventListener('abort', leave);
        if (error) reject(error);
        else resolve();
      };
      const leave = (): void => sleeper();
      this.#sleepers.add(sleeper);
      signal?.addEventListener('abort', leave);
    });
  }

  wake(error?: unknown): void {
    for (const sleeper of this.#sleepers) sleeper(error);
  }

  #pollIn(ms: number): void {
    const finish = (error?: unknown): void => {
      if (this.#poll === timer) this.#poll = undefined;
      this.wake(error);
    };
    const timer = setTimeout(() => void this.#inTurn(() => this.#catchUp()).then(finish, finish), ms);
    this.#poll = timer;
  }

  #inTurn<Result>(access: () => Promise<Result>): Promise<Result> {
    const result = this.#lastAccess.then(access);
    this.#lastAccess = result.catch(() => {});
    return result;
  }

  /** The last known entry is read again, since only its absence tells that the thread was deleted. */
  async #catchUp(): Promise<void> {
    const known = this.folded.length;
    const texts = await this.#ask(() => loadFrom(this.#store, this.id, Math.max(0, known - 1)));
    if (known === 0) return this.#fold(texts);
    if (texts[0] === this.#lastText) return this.#fold(texts.slice(1));
    this.#forget();
    return this.#catchUp();
  }

  #fold(texts: readonly string[]): void {
    for (const text of texts) {
      const seq = this.folded.length;
      try {
        this.folded.add(readEntry(text, seq, this.id));
      } catch (error) {
        const damage = `The thread "${this.id}" is corrupt: entry ${seq} is damaged or out of place.`;
        const refusal = error instanceof ResumeError ? error : new ResumeError('corrupt', damage);
        this.#forget(refusal);
        throw refusal;
      }
      this.#lastText = text;
    }
    if (texts.length > 0) this.wake();
  }

  #forget(why?: Error): void {
    this.folded = new Folded();
    this.wake(why);
  }

  async #ask<Result>(call: () => Promise<Result>): Promise<Result> {
    try {
      return await inTime(call());
    } catch (error) {
      throw error instanceof ResumeError ? error : this.#failure(messageOf(error), error);
    }
  }

  #failure(why: string, cause?: unknown): ThreadError {
    return new ThreadError('store', `The store of the thread "${this.id}" failed: ${why}`, { cause });
  }
}

/** A listing shows a thread as `running` while it has work to do, and otherwise by its last outcome. */
function statusOf(entry: Entry, folded: Folded): StoreEntry['status'] {
  if (entry.type !== 'rest' || folded.queue.length > 0) return 'running';
  const { status } = (entry.events.at(-1) as StoredEvent).outcome as Pick<StoreEntry, 'status'>;
  const goesOn = folded.due.length > 0 || folded.open.some(({ type }) => type === 'cancel');
  return status === 'pending' && goesOn ? 'running' : status;
}
