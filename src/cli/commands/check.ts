import { type Command, command, integerOf } from '../command.js';
import { UsageError } from '../exit.js';

export const check: Command = command(
  {
    name: 'check',
    summary: "Prove an agent's rules, with no model",
    flags: {
      agent: { value: 'FILE', help: 'The module that exports the agent, and any claims, calls, toolkit or context' },
      'allow-dead-ends': { help: 'Pass even if the run can get to where it cannot finish' },
      'max-states': { value: 'N', help: 'The most states of all the rules together; 250000 by default' },
      'max-states-per-rule': { value: 'N', help: 'The most states of one rule or claim; 2000 by default' },
      'max-at-once': { value: 'N', help: 'How many calls that a claim names are tried side by side; 3 by default' },
      json: { help: 'Print the proof or the finding as JSON' },
    },
    notes: 'Exit codes: 0 proved, 1 a broken claim or a dead end, 2 a fault in the flags or the module, 3 unproved.',
    example: 'loopchart check --agent agent.mjs',
  },
  async (_, values, { screen }) => {
    if (values.agent === undefined) throw new UsageError('check needs an agent; add --agent FILE.');
    const settings = {
      maxStates: integerOf('max-states', values['max-states'], 1),
      maxStatesPerRule: integerOf('max-states-per-rule', values['max-states-per-rule'], 1),
      maxAtOnce: integerOf('max-at-once', values['max-at-once'], 2),
      allowDeadEnds: values['allow-dead-ends'],
    };
    const { checkAgent } = await import('../check-agent.js');
    const { code, text, data } = await checkAgent(values.agent, settings);
    await (values.json ? screen.json(data) : screen.result(text));
    return code;
  },
);
