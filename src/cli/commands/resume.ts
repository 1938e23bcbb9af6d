import { type Command, command, type Values } from '../command.js';
import { UsageError } from '../exit.js';
import { BUDGET_FLAGS, WATCH_FLAGS } from './shared-flags.js';

const flags = {
  approve: { help: 'Allow the calls that are waiting' },
  refuse: { help: 'Refuse them' },
  reason: { value: 'TEXT', help: 'Tell the model why they are refused' },
  answer: { value: 'TEXT', help: "Answer the model's question" },
  request: { value: 'ID', repeats: true, help: 'Approve, refuse or answer only this request' },
  yes: { short: 'y', help: 'Approve, and ask for no further bash or MCP call' },
  ...BUDGET_FLAGS,
  ...WATCH_FLAGS,
} as const;

export type ResumeFlags = Values<typeof flags>;

export const resume: Command = command(
  {
    name: 'resume',
    operand: 'ID',
    summary: 'Continue a run that is waiting, was stopped or crashed',
    flags,
    notes:
      'The run keeps its folder and settings. A budget that is given replaces the old one.\n' +
      "Keys, the variables in headers, the agent's module and the MCP file are read again.",
    example: 'loopchart resume 3f9a1c2e --approve',
  },
  async (id, values, io) => {
    if (!id) throw new UsageError('resume needs the ID of a run; "loopchart runs" lists them.');
    const replies = [values.approve, values.refuse, values.answer].filter(Boolean).length;
    if (replies > 1) throw new UsageError('Give only one of --approve, --refuse and --answer.');
    if (values.reason && !values.refuse) throw new UsageError('--reason goes with --refuse; add that.');
    if (values.request && replies === 0) throw new UsageError('--request needs --approve, --refuse or --answer.');
    return (await import('../resume-run.js')).resumeRun(id, values, io);
  },
);
