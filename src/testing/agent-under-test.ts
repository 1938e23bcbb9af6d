import type { AnyStateMachine } from 'xstate';
import type { WithRun } from '../actors/hooks.js';
import type { Agent } from '../agent/agent.js';
import { aFunction, anything, aString, type Check, listOf, oneOf, shape, someText } from '../internal/check.js';
import { aMachine } from '../rules/rule.js';
import { type LoopOptions, someOptions } from '../runtime/options.js';
import { anAgent } from '../runtime/spec.js';
import type { Toolkit } from '../tools/toolkit.js';
import type { RunContext } from '../transcript/run.js';
import type { Invariant } from './invariants/index.js';
import { SAMPLE_FIELDS, type SampleCall } from './sample-calls.js';

/** What `loopPaths`, `explore` and `replay` all take, so that one object can serve the three. */
export interface AgentUnderTest {
  /** Give a function that makes the agent if its guardrails or hooks keep state. It may be async. */
  agent: Agent | (() => Agent | Promise<Agent>);
  toolkit?: Toolkit;
  /** The options that the agent runs with. The server that they name is replaced by a scripted model. */
  options?: LoopOptions<WithRun>;
  /** What your callbacks get as `run.context`; `options.context` by default. */
  context?: RunContext;
  /** What the scripted person writes, to start a run and to steer it. */
  prompt?: string;
  /** The final replies that the scripted model chooses from. For `spec.output`, one is made up by default. */
  texts?: readonly string[];
  /** The calls that the scripted model makes. By default one for each tool, made up from its schema. */
  calls?: readonly SampleCall[];
  /** Checked on every run, after the loop's own. */
  invariants?: readonly Invariant[];
  /** Rules that are not enforced, but that every run must keep all the same. */
  claims?: readonly AnyStateMachine[];
}

/** Checks the shared fields, a `real` that names some of `realParts`, and the fields in `more`. */
export function anAgentUnderTest(realParts: readonly string[], more: Record<string, Check>): Check {
  return shape(
    {
      // These two are checked when the machine is built.
      agent: anything,
      toolkit: anything,
      options: someOptions,
      context: anything,
      prompt: someText,
      texts: listOf(aString),
      calls: listOf(shape(SAMPLE_FIELDS, ['name'])),
      invariants: listOf(aFunction),
      claims: listOf(aMachine),
      real: listOf(oneOf(realParts)),
      ...more,
    },
    ['agent'],
  );
}

export async function agentOf({ agent }: AgentUnderTest): Promise<Agent> {
  const made = typeof agent === 'function' ? await agent() : agent;
  anAgent(made, 'agent');
  return made;
}
