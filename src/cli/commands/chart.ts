import { type Command, command, integerOf } from '../command.js';
import { EXIT, UsageError } from '../exit.js';

export const chart: Command = command(
  {
    name: 'chart',
    summary: "Print the loop's statechart as Mermaid or JSON",
    flags: {
      json: { help: "Print the definition that Stately's editor imports" },
      depth: { value: 'N', help: 'How many levels of states Mermaid draws; all by default' },
      agent: { value: 'FILE', help: "Draw this agent's chart, with its guardrails and its rules" },
      rule: { value: 'NAME', help: "Draw only this one of the agent's rules" },
    },
    example: 'loopchart chart --depth 1 > loop.mmd',
  },
  async (_, values, { screen }) => {
    const depth = integerOf('depth', values.depth, 1);
    if (depth && values.json) throw new UsageError('--depth is for Mermaid; leave it out with --json.');
    const { toDefinition, toMermaid } = await import('../../index.js');
    const { loadAgent } = await import('../files/agent-file.js');
    const { chartOf, ruleOf } = await import('../charts.js');
    const agent = await loadAgent(values.agent);
    const machine = values.rule === undefined ? chartOf(agent) : ruleOf(agent, values.rule);
    await (values.json ? screen.json(toDefinition(machine)) : screen.result(toMermaid(machine, { depth })));
    return EXIT.done;
  },
);
