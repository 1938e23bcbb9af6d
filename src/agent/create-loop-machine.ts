import type { WithRun } from '../actors/hooks.js';
import type { LoopMachine } from '../machines/loop-machine.js';
import { asLoopMachine } from '../machines/public-view.js';
import { buildMachine } from '../runtime/machine.js';
import type { LoopOptions } from '../runtime/options.js';
import { assembleWhole } from '../runtime/whole-spec.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import type { Agent } from './agent.js';

/**
 * The machine that runs an agent. One actor of it is one run, and its output is the `Outcome`.
 * Like `agent.run`, it honours all of the spec. It throws a TypeError for a bad spec or option.
 *
 * @example
 * const actor = createActor(createLoopMachine(writer, options, toolkit), { input: { prompt: 'Draft them.' } });
 * const outcome = await toPromise(actor.start());
 */
export function createLoopMachine<Output = unknown>(
  agent: Agent<Output>,
  options: LoopOptions<WithRun> = {},
  toolkit?: Toolkit,
): LoopMachine<Output> {
  return asLoopMachine(buildMachine(assembleWhole(agent, { ...options, toolkit: toolkit ?? toolkitOf([]) })));
}
