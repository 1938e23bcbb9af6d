import { MEMBER, type MemberTool, type Reach } from '../actors/team.js';
import { defineTool } from '../tools/define-tool.js';
import { type MemberAssembly, startMember } from './members.js';
import type { AgentDefinition } from './spec.js';

export const TASK = 'task';

const PURPOSE = 'Give a task to a member of your team, who sees only your prompt, and get the answer.';

/** The tool through which an agent reaches its team. */
export function taskTool(
  team: readonly AgentDefinition[],
  assemble: (member: AgentDefinition) => MemberAssembly,
  reach: () => Reach,
): MemberTool {
  const names = team.map(({ name }) => name);
  const twin = names.find((name, index) => names.indexOf(name) !== index);
  if (twin !== undefined) throw new TypeError(`Two members of the team are named "${twin}"; rename one.`);
  const roster = team.map(({ name, spec }) => `\n- ${name}${spec.does ? `: ${spec.does}` : ''}`).join('');
  const tool = defineTool({
    name: TASK,
    description: `${PURPOSE} The members:${roster}`,
    inputSchema: {
      type: 'object',
      properties: { agent: { type: 'string', enum: names }, prompt: { type: 'string', minLength: 1 } },
      required: ['agent', 'prompt'],
    },
    run() {
      throw new Error('a team works only inside agent.run or createLoopMachine');
    },
  });
  const assembled: MemberAssembly[] = [];
  return {
    ...tool,
    [MEMBER]: {
      names,
      secrets: [],
      reach,
      start(args, start) {
        const at = names.indexOf(args.agent as string);
        // Not before it is needed, since a team may lead back to its lead.
        return startMember((assembled[at] ??= assemble(team[at] as AgentDefinition)), start);
      },
    },
  };
}
