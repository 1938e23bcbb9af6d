import type { Folded } from './folded.js';
import type { Settings } from './options.js';

/** How long, by the clocks, until those who have the thread's work in hand count as dead. */
export function msToLapse({ pulse, lease }: Folded, leaseMs: number): number {
  return pulse.at + (lease?.ms ?? leaseMs) - Date.now();
}

/**
 * Tells when a thread's worker is dead, or the sender whose turn it is. Clocks differ, so the time in an entry never
 * decides alone: this process must itself have heard nothing for half of the lease, in which a live worker writes twice.
 */
export class Silence {
  readonly #folded: Folded;
  readonly #settings: Settings;
  #pulse?: Folded['pulse'];
  #heardMs = 0;

  constructor(folded: Folded, settings: Settings) {
    this.#folded = folded;
    this.#settings = settings;
  }

  /** How long this process has listened since the last sign of life. */
  get ms(): number {
    return this.#pulse === this.#folded.pulse ? this.#heardMs : 0;
  }

  get hasLapsed(): boolean {
    const { leaseMs } = this.#settings;
    const ms = this.#folded.lease?.ms ?? leaseMs;
    return this.ms >= (msToLapse(this.#folded, leaseMs) <= 0 ? ms / 2 : ms);
  }

  async during(wait: Promise<void>): Promise<void> {
    const [{ pulse }, began] = [this.#folded, performance.now()];
    await wait;
    // A wait that overran means that this process or the store stood still, and the worker may have had to as well.
    const ms = Math.min(performance.now() - began, 2 * this.#settings.pollMs);
    this.#heardMs = ms + (pulse === this.#pulse ? this.#heardMs : 0);
    this.#pulse = pulse;
  }
}
