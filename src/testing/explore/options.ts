import { anIntegerFrom, anObject, aString, type Check, expecting, listOf, oneOf, shape } from '../../internal/check.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import { type AgentUnderTest, anAgentUnderTest } from '../agent-under-test.js';
import { MISHAPS, type Mishap } from '../world/scenario.js';

/** What `explore` and `replay` take. */
export interface ExploreOptions extends AgentUnderTest {
  /** The parts of your own that really run. Otherwise tools and verdicts are scripted, and hooks are left out. */
  real?: readonly ('tools' | 'hooks' | 'verifier' | 'inputGuardrails')[];
  /** Mishaps to leave out of the scenarios. */
  without?: readonly Mishap[];
  /** Tools that are not expected to start. `explore` warns of any other that never did. */
  mayNeverStart?: readonly string[];
  /** Guards and actions to replace, as `machine.provide` takes them. */
  provide?: Pick<Parameters<LoopMachine['provide']>[0], 'guards' | 'actions'>;
  /** The same seed gives the same scenarios. A random one by default. */
  seed?: number;
  /** How many scenarios to try; 200 by default. */
  runs?: number;
}

export const someExploreOptions: Check = anAgentUnderTest(['tools', 'hooks', 'verifier', 'inputGuardrails'], {
  without: listOf(oneOf(MISHAPS)),
  mayNeverStart: listOf(aString),
  provide: shape({ guards: anObject, actions: anObject }),
  seed: expecting('an integer', Number.isInteger),
  runs: anIntegerFrom(1),
});
