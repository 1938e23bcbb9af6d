// All that the simulated world knows of how a machine is put together. The rest of it works through public seams.
import type { AnyStateMachine } from 'xstate';
import { createActors } from '../../actors/create-actors.js';
import { MEMBER, type MemberTool } from '../../actors/run-member.js';
import type { Agent } from '../../agent/agent.js';
import { assemble } from '../../agent/assemble.js';
import type { LoopOptions } from '../../agent/options.js';
import { createLoopChart } from '../../machines/loop.js';
import type { Tool } from '../../tools/define-tool.js';
import type { Toolkit } from '../../tools/toolkit.js';
import { toUsage } from '../../transcript/reply.js';

export { isMemberTool } from '../../actors/run-member.js';
export { boundsOf } from '../../agent/assemble.js';
export { equip } from '../../agent/equip.js';
export { openRequests } from '../../guards/requests.js';
export type { LoopChart } from '../../machines/loop.js';
export { statePath } from '../../machines/state-path.js';
export { checkpointOf } from '../../machines/to-checkpoint.js';

/** The machine of an agent whose options and toolkit `equip` has settled, which tells the time by `now`. */
export function machineOf(agent: Agent, options: LoopOptions, toolkit: Toolkit, now: () => number): AnyStateMachine {
  const { policy, bench } = assemble(agent, options, toolkit);
  return createLoopChart({ ...policy, now }, createActors(bench));
}

/** A team member's tool, as one that the chart takes for any other. */
export function asPlainTool(tool: Tool): Tool {
  const { [MEMBER]: _, ...plain } = tool as MemberTool;
  return plain;
}

/** What a team member's actor tells the chart after each of its replies. */
export const MEMBER_REPORT = { type: 'memberSpent', usage: toUsage(0, 0), agent: 'scripted' };
