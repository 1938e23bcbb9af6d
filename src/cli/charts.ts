import type { AnyStateMachine } from 'xstate';
import { Agent } from '../agent/agent.js';
import { createLoopMachine } from '../agent/create-loop-machine.js';
import { toolsNamedBy, toRules } from '../rules/rule.js';
import { defineTool } from '../tools/define-tool.js';
import { toolkitOf } from '../tools/toolkit.js';
import { UsageError } from './exit.js';

/** An agent's loop, for drawing only. Its real tools might need their servers, so those that its rules name are stand-ins. */
export function chartOf({ name, spec }: Agent): AnyStateMachine {
  const names = new Set(toRules(spec.rules ?? []).flatMap(toolsNamedBy));
  const standIns = [...names].map((tool) => defineTool({ name: tool, description: tool, run: () => '' }));
  return createLoopMachine(new Agent(name, { ...spec, uses: undefined, team: undefined }), {}, toolkitOf(standIns));
}

export function ruleOf({ name, spec }: Agent, wanted: string): AnyStateMachine {
  const rules = toRules(spec.rules ?? []);
  const found = rules.find((rule) => rule.name === wanted);
  if (found) return found.machine;
  const has = rules.map((rule) => `"${rule.name}"`).join(', ') || 'none';
  throw new UsageError(`The agent "${name}" has no rule "${wanted}". It has: ${has}.`);
}
