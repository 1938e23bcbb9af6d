import { InvariantError } from '../invariants/index.js';
import type { Scenario } from '../world/scenario.js';
import { testOf, toPaste } from './test-source.js';

/** `explore` found a scenario that breaks an invariant. */
export class ExplorationError extends InvariantError {
  override readonly name: string = 'ExplorationError';
  readonly seed: number;
  /** The scenario, shrunk. */
  readonly scenario: Scenario;
  /** A test that fails in the same way. `options` in it are the ones that `explore` was given. */
  readonly test: string;

  constructor({ invariant, finding, trace }: InvariantError, scenario: Scenario, seed: number) {
    super(invariant, finding, trace);
    this.seed = seed;
    this.scenario = scenario;
    const test = testOf({ title: `keeps ${invariant}`, scenario });
    this.test = `// Found by explore({ ...options, seed: ${seed} }).\n${test}`;
    this.message += toPaste(this.test, 'explore');
  }
}
