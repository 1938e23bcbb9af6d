import { memoryStore } from '../../stores/memory/memory-store.js';
import type { Trace } from '../invariants/index.js';
import type { Ruling } from '../watch-guardrails.js';
import type { WorldOptions } from '../world/build.js';
import type { Scenario } from '../world/scenario.js';
import { World } from '../world/world.js';
import { Simulation } from './simulation.js';
import { Witness } from './witness.js';

/** Plays a scenario. It gives the world as it was left, and the first fault that the trace cannot show. */
export type Simulator = (scenario: Scenario) => Promise<{ trace: Trace; world: World; fault: Witness['fault'] }>;

/** A scenario says whether there is a store or a `waitFor`. Those that agree on both share a machine. */
export function simulator(given: WorldOptions): Simulator {
  const worlds = new Map<string, World>();
  let witness: Witness;
  const onRuling = (ruling: Ruling): void => {
    given.onRuling?.(ruling);
    witness.onRuling(ruling);
  };
  return async (scenario) => {
    const store = scenario.store ? memoryStore() : undefined;
    const waitFor = scenario.answerBy === 'waitFor' ? () => ({ ok: true }) : undefined;
    const host = `${!store} ${!waitFor}`;
    const overrides = { ...given.overrides, store, waitFor };
    const world = worlds.get(host) ?? new World({ ...given, overrides, onRuling });
    worlds.set(host, world);
    witness = new Witness();
    const trace = await new Simulation(world, scenario, witness).play();
    return { trace, world, fault: witness.fault };
  };
}
