import type { Workbench } from '../actors/workbench.js';
import type { Agent } from '../agent/agent.js';
import { assemble } from '../agent/assemble.js';
import { equip } from '../agent/equip.js';
import { type LoopOptions, someOptions } from '../agent/options.js';
import { aFunction, anything, type Check, listOf, oneOf, shape } from '../internal/check.js';
import type { Policy } from '../machines/policy.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import type { Invariant } from './invariants/index.js';
import { SAMPLE_FIELDS, type SampleCall } from './sample-calls.js';

/** What `loopPaths`, `explore` and `replay` all take, so that one object can serve the three. */
export interface AgentUnderTest {
  /** Give a function that makes the agent if its guardrails or hooks keep state. */
  agent: Agent | (() => Agent);
  toolkit?: Toolkit;
  /** The options that the agent runs with. The server that they name is replaced by a scripted model. */
  options?: LoopOptions;
  /** The calls that the scripted model makes. By default one for each tool, made up from its schema. */
  calls?: readonly SampleCall[];
  /** Checked on every run, after the loop's own. */
  invariants?: readonly Invariant[];
}

/** Checks the shared fields, a `real` that names some of `realParts`, and the fields in `more`. */
export function anAgentUnderTest(realParts: readonly string[], more: Record<string, Check>): Check {
  return shape(
    {
      // `assembleUnderTest` checks these two.
      agent: anything,
      toolkit: anything,
      options: someOptions,
      calls: listOf(shape(SAMPLE_FIELDS, ['name'])),
      invariants: listOf(aFunction),
      real: listOf(oneOf(realParts)),
      ...more,
    },
    ['agent'],
  );
}

export function agentOf({ agent }: AgentUnderTest): Agent {
  return typeof agent === 'function' ? agent() : agent;
}

/** Honours all of the spec, as `createLoopMachine` does. `overrides` win over the spec's fields too. */
export function assembleUnderTest(given: AgentUnderTest, overrides: LoopOptions): { policy: Policy; bench: Workbench } {
  const agent = agentOf(given);
  const replaced = { ...overrides, provider: undefined, onMetric: undefined };
  const { options, toolkit } = equip(agent, { ...given.options, ...replaced, toolkit: given.toolkit ?? toolkitOf([]) });
  return assemble(agent, { ...options, ...replaced }, toolkit);
}
