import type { Outcome } from '../../domain/outcome.js';
import type { LoopEvent } from '../../machines/events.js';
import type { World } from '../world/world.js';
import type { Move } from './moves.js';
import type { PathDriver } from './types.js';

/** One run that goes move by move, to find a path, to play one, or to play a recorded run. */
export class Walk {
  driver: PathDriver;
  /** What the last move made the run emit. */
  emitted: LoopEvent[] = [];
  outcome?: Outcome;
  /** How many calls have had their result. */
  results = 0;
  #failedCalls = 0;

  constructor(readonly world: World) {
    this.driver = {
      run: (prompt, options) => world.start().send({ type: 'run', prompt, ...options }),
      answer: (answer) => world.actor?.send({ type: 'answer', answer }),
      cancel: () => world.actor?.send({ type: 'cancel' }),
      restart: (checkpoint) => world.start({ checkpoint }),
    };
  }

  /** What a played path must have in common with the one that was found, after each move. */
  get gist(): string {
    const { state, snapshot, gates } = this.world;
    const { calls, attempts, turns } = snapshot.context;
    const jobs = gates.waiting.filter(({ actor }) => actor === 'runJob').length;
    const counts = [`attempt ${attempts}`, `turn ${turns}`, `${this.#failedCalls} failed calls`, `${jobs} jobs`];
    return `${state} (${[...counts, ...calls.map(({ name, stage }) => `${name} ${stage}`)].join(', ')})`;
  }

  /** Makes the move, and waits until the run has come to rest. A driver may take its time to pass a command on. */
  async make({ make, command, isSent = !!command }: Partial<Move>): Promise<void> {
    const { world } = this;
    const before = world.steps;
    await make?.(world, this.driver);
    await world.gates.rest(() => !isSent || world.steps > before);
    if (world.snapshot.status === 'error') throw world.snapshot.error;
    this.emitted = world.emitted.splice(0);
    for (const event of this.emitted) {
      if (event.type === 'outcome') this.outcome = event.outcome;
      if (event.type === 'toolResult') this.results++;
      if (event.type === 'toolResult' && event.isError) this.#failedCalls++;
    }
  }
}
