import { createActors } from '../actors/create-actors.js';
import { createLoopChart } from '../machines/loop.js';
import type { LoopMachine } from '../machines/loop-machine.js';
import { asLoopMachine } from '../machines/public-view.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import type { Agent } from './agent.js';
import { assemble } from './assemble.js';
import { equip } from './equip.js';
import type { LoopOptions } from './options.js';

/**
 * The machine that runs an agent. One actor of it is one run, and its output is the `Outcome`.
 * Like `agent.run`, it honours all of the spec. It throws a TypeError for a bad spec or option.
 *
 * @example
 * const actor = createActor(createLoopMachine(writer, options, toolkit), { input: { prompt: 'Draft them.' } });
 * const outcome = await toPromise(actor.start());
 */
export function createLoopMachine(agent: Agent, options: LoopOptions = {}, toolkit?: Toolkit): LoopMachine {
  const equipment = equip(agent, { ...options, toolkit: toolkit ?? toolkitOf([]) });
  const { policy, bench } = assemble(agent, equipment.options, equipment.toolkit);
  return asLoopMachine(createLoopChart(policy, createActors(bench)));
}
