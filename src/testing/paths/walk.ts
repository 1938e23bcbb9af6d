import type { Outcome } from '../../domain/outcome.js';
import type { LoopEvent } from '../../machines/events.js';
import type { World } from '../world/world.js';
import type { Move } from './moves.js';
import type { PathDriver } from './types.js';

/** One run that goes move by move, whether to find a path or to play one. */
export class Walk {
  driver: PathDriver;
  /** What the last move made the run emit. */
  emitted: LoopEvent[] = [];
  outcome?: Outcome;
  readonly #world: World;
  #failedCalls = 0;

  constructor(world: World) {
    this.#world = world;
    this.driver = {
      run: (prompt, options) => world.start().send({ type: 'run', prompt, ...options }),
      answer: (answer) => world.actor?.send({ type: 'answer', answer }),
      cancel: () => world.actor?.send({ type: 'cancel' }),
      restart: (checkpoint) => world.start({ checkpoint }),
    };
  }

  /** What a played path must have in common with the one that was found, after each move. */
  get gist(): string {
    const { state, snapshot, gates } = this.#world;
    const { calls, attempts, turns } = snapshot.context;
    const jobs = gates.waiting.filter(({ actor }) => actor === 'runJob').length;
    const counts = [`attempt ${attempts}`, `turn ${turns}`, `${this.#failedCalls} failed calls`, `${jobs} jobs`];
    return `${state} (${[...counts, ...calls.map(({ name, stage }) => `${name} ${stage}`)].join(', ')})`;
  }

  /** Makes the move, and waits until the run has come to rest. A driver may take its time to pass a command on. */
  async make({ make, command, isSent = !!command }: Move): Promise<void> {
    const world = this.#world;
    const before = world.steps;
    await make?.(world, this.driver);
    await world.gates.rest(() => !isSent || world.steps > before);
    if (world.snapshot.status === 'error') throw world.snapshot.error;
    this.emitted = world.emitted.splice(0);
    this.outcome = this.emitted.find((event) => event.type === 'outcome')?.outcome ?? this.outcome;
    this.#failedCalls += this.emitted.filter((event) => event.type === 'toolResult' && event.isError).length;
  }
}
