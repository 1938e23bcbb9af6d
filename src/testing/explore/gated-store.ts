import { memoryStore } from '../../stores/memory/memory-store.js';
import type { Store, StoreEntry } from '../../stores/store.js';
import type { Gates } from './gates.js';

/** A store whose writes wait at a gate, where they can fail or be overtaken by a crash. */
export class GatedStore implements Store {
  readonly #inner = memoryStore();
  readonly #gates: Gates;
  #process = new AbortController();
  #held: StoreEntry | undefined;
  #failsNext = false;

  readonly load: Store['load'] = this.#inner.load;

  constructor(gates: Gates) {
    this.#gates = gates;
  }

  readonly append = async (entry: StoreEntry): Promise<boolean> => {
    const { signal } = this.#process;
    this.#held = entry;
    await this.#gates.pass('write', signal);
    // A refusal also drops the writes that the dead process had queued behind this one.
    if (signal.aborted) return false;
    this.#held = undefined;
    if (!this.#failsNext) return this.#inner.append(entry);
    this.#failsNext = false;
    throw new Error('scripted fault');
  };

  failNextWrite(): void {
    this.#failsNext = true;
  }

  /** Makes the write under way durable, with no word to its writer. */
  async landWrite(): Promise<void> {
    if (this.#held) await this.#inner.append(this.#held);
  }

  /** The process has died, and its writes under way are lost. */
  disconnect(): void {
    this.#process.abort();
    this.#process = new AbortController();
    this.#held = undefined;
  }
}
