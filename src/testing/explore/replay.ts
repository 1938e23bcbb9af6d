import { assertInvariants, InvariantError, type Trace } from '../invariants/index.js';
import { checkToolNames } from '../sample-calls.js';
import type { Subject, WorldOptions } from '../world/build.js';
import { aScenario, needsStore, ruledOutBy, type Scenario } from '../world/scenario.js';
import { World } from '../world/world.js';
import { type ExploreOptions, someExploreOptions } from './options.js';
import { simulator } from './simulator.js';
import { wholeRunInvariants } from './whole-run.js';

/**
 * Plays one scenario, such as `explore` prints, and gives its trace. It rejects with an `InvariantError` if the run
 * breaks an invariant. It does not need fast-check.
 *
 * @example
 * await replay({ agent, toolkit }, { turns: [{ calls: [{ name: 'deploy', answer: 'refused' }] }] });
 */
export async function replay(options: ExploreOptions, scenario: Scenario): Promise<Trace> {
  someExploreOptions(options, 'replay');
  aScenario(scenario, 'scenario');
  checkCanHappen(scenario, (await new World(options).open()).subject);
  return scenarioPlayer(options)(scenario);
}

/** Plays scenarios one after another, and checks each. */
export function scenarioPlayer(given: WorldOptions): (scenario: Scenario) => Promise<Trace> {
  const simulate = simulator({ ...given, options: { retryBaseMs: 1, ...given.options }, hidesMembers: true });
  return async (scenario) => {
    const { trace, world, fault } = await simulate(scenario);
    const idempotent = world.subject.toolkit.tools().flatMap((tool) => (tool.idempotent ? tool.name : []));
    assertInvariants([trace], wholeRunInvariants(idempotent));
    if (fault) throw new InvariantError(fault.invariant, fault.finding, trace);
    assertInvariants([trace], world.subject.invariants);
    return trace;
  };
}

/** A kept test whose tool has been renamed, or whose crash cannot happen, would pass and check nothing. */
function checkCanHappen({ store, turns = [] }: Scenario, subject: Subject): void {
  const lacks = ruledOutBy(subject);
  for (const [index, { calls = [], interruptions = [], fault, verdict, summary }] of turns.entries()) {
    const path = `scenario.turns[${index}]`;
    checkToolNames(calls, subject.toolkit, `${path}.calls`);
    const unfit = [fault, verdict, summary, ...interruptions.map(({ by }) => by)].find((mishap) => lacks.has(mishap));
    if (unfit) throw new TypeError(`${path} has "${unfit}", which needs an agent with ${lacks.get(unfit)}.`);
    const idle = store ? undefined : interruptions.find(needsStore);
    if (idle) throw new TypeError(`${path} has "${idle.by}", which needs a store; set scenario.store to true.`);
  }
}
