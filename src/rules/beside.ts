import type { AnyStateMachine } from 'xstate';
import type { Rule } from './rule.js';

/** By a machine's definition, which `provide` keeps. */
const known = new WeakMap<object, readonly Rule[]>();

/** Records the rules of a machine that was built for one agent, so that whoever draws it can draw them too. */
export function withRulesBeside<Machine extends AnyStateMachine>(machine: Machine, rules: readonly Rule[]): Machine {
  known.set(machine.config, rules);
  return machine;
}

export function rulesBeside({ config }: AnyStateMachine): readonly Rule[] {
  return known.get(config) ?? [];
}
