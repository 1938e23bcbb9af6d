import type { AnyStateMachine } from 'xstate';
import type { RunHooks } from '../actors/hooks.js';
import { isMemberTool, MEMBER } from '../actors/team.js';
import type { Rulebook } from '../rules/consult.js';
import { names } from '../rules/events.js';
import { checkTools, type Rule, toolListsOf, toRules } from '../rules/rule.js';
import type { Tool } from '../tools/define-tool.js';

/** Checks an agent's rules against its tools and its team. An agent with no rules has no rulebook. */
export function rulebookOf(machines: readonly AnyStateMachine[], tools: Tool[], hooks: RunHooks): Rulebook | undefined {
  if (machines.length === 0) return undefined;
  const rules = toRules(machines);
  const own = tools.map(({ name }) => name);
  for (const rule of rules) {
    for (const tool of tools) checkDelegation(rule, tool, own);
    checkTools(rule, own);
  }
  return { rules, tools: own, mayChangeArgs: hooks.beforeTool !== undefined };
}

/** A member's calls are in a log of its own, where its lead's rules would neither see them nor deny them. */
function checkDelegation(rule: Rule, through: Tool, own: string[]): void {
  if (!isMemberTool(through)) return;
  const phases = toolListsOf(rule).filter((shown) => shown.includes(through.name));
  const isWithheld = (tool: string): boolean => own.includes(tool) && phases.some((shown) => !shown.includes(tool));
  const way = through[MEMBER].reach().find(({ tool }) => names(rule, tool) || isWithheld(tool));
  if (!way) return;
  throw new TypeError(
    `The rule "${rule.name}" covers the tool "${way.tool}", but the member "${way.agent}" has that tool too, ` +
      `so "${through.name}" would be a way round the rule. Leave the tool out of the member's uses.tools, ` +
      'or give the tool and the rule to the member alone.',
  );
}
