import { type Inheritance, MEMBER, type MemberTool } from '../actors/run-member.js';
import type { LoopChart } from '../machines/loop.js';
import { defineTool } from '../tools/define-tool.js';
import type { AgentDefinition } from './assemble.js';

type MachineOf = (member: AgentDefinition, inheritance: Inheritance) => LoopChart;

const PURPOSE = 'Give a task to a member of your team, who sees only your prompt, and get the answer.';

/** The tool through which an agent reaches its team. */
export function taskTool(team: readonly AgentDefinition[], machineOf: MachineOf): MemberTool {
  const names = team.map(({ name }) => name);
  const twin = names.find((name, index) => names.indexOf(name) !== index);
  if (twin !== undefined) throw new TypeError(`Two members of the team are named "${twin}"; rename one.`);
  const roster = team.map(({ name, spec }) => `\n- ${name}${spec.does ? `: ${spec.does}` : ''}`).join('');
  const tool = defineTool({
    name: 'task',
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
  return {
    ...tool,
    [MEMBER]: {
      names,
      secrets: [],
      build: (args, inheritance) =>
        machineOf(team[names.indexOf(args.agent as string)] as AgentDefinition, inheritance),
    },
  };
}
