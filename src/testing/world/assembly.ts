// All that the simulated world knows of how a machine is put together. The rest of it works through public seams.
import type { AnyStateMachine } from 'xstate';
import { MEMBER, type MemberTool } from '../../actors/team.js';
import type { Agent } from '../../agent/agent.js';
import { assemble } from '../../runtime/assemble.js';
import { buildMachine } from '../../runtime/machine.js';
import type { LoopOptions } from '../../runtime/options.js';
import type { Tool } from '../../tools/define-tool.js';
import type { Toolkit } from '../../tools/toolkit.js';
import { toUsage } from '../../transcript/reply.js';

export { isMemberTool } from '../../actors/team.js';
export { openRequests } from '../../guards/approvals.js';
export type { LoopChart } from '../../machines/loop.js';
export { statePath } from '../../machines/state-path.js';
export { boundsOf } from '../../runtime/assemble.js';
export { readWholeSpec } from '../../runtime/whole-spec.js';

/** The machine of an agent whose options and toolkit `readWholeSpec` has settled, which tells the time by `now`. */
export function machineOf(agent: Agent, options: LoopOptions, toolkit: Toolkit, now: () => number): AnyStateMachine {
  const { policy, ...provisions } = assemble(agent, options, toolkit);
  return buildMachine({ ...provisions, policy: { ...policy, now } });
}

/** A team member's tool, as one that the chart takes for any other. */
export function asPlainTool(tool: Tool): Tool {
  const { [MEMBER]: _, ...plain } = tool as MemberTool;
  return plain;
}

/** What a team member's actor tells the chart after each of its replies. */
export const MEMBER_REPORT = { type: 'memberSpent', usage: toUsage(0, 0), agent: 'scripted' };
