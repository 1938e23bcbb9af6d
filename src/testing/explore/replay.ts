import { memoryStore } from '../../stores/memory/memory-store.js';
import { assertInvariants, InvariantError, type Trace } from '../invariants/index.js';
import { checkToolNames } from '../sample-calls.js';
import { watched } from '../watch-guardrails.js';
import type { Subject } from '../world/build.js';
import { World } from '../world/world.js';
import { type ExploreOptions, someExploreOptions } from './options.js';
import { aScenario, needsStore, ruledOutBy, type Scenario } from './scenario.js';
import { Simulation } from './simulation.js';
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
  return (await scenarioPlayer(options))(scenario);
}

/** Plays scenarios one after another, and checks each. Those with the same kind of host share a machine. */
export async function scenarioPlayer(given: ExploreOptions): Promise<(scenario: Scenario) => Promise<Trace>> {
  let simulation: Simulation;
  const agent = await watched(given.agent, (ruling) => simulation.witness.onRuling(ruling));
  const options = { retryBaseMs: 1, ...given.options };
  const worlds = new Map<string, World>();

  return async (scenario) => {
    const store = scenario.store ? memoryStore() : undefined;
    const waitFor = scenario.answerBy === 'waitFor' ? () => ({ ok: true }) : undefined;
    const host = `${!store} ${!waitFor}`;
    const overrides = { store, waitFor };
    const world = worlds.get(host) ?? new World({ ...given, agent, options, overrides, hidesMembers: true });
    worlds.set(host, world);
    simulation = new Simulation(world, scenario);
    const trace = await simulation.play();

    const idempotent = world.subject.toolkit.tools().flatMap((tool) => (tool.idempotent ? tool.name : []));
    assertInvariants([trace], wholeRunInvariants(idempotent));
    const { fault } = simulation.witness;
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
