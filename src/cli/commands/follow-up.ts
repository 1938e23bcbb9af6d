import { type Command, command, integerOf } from '../command.js';
import { UsageError } from '../exit.js';
import { FOLLOW_UP_FLAGS } from './shared-flags.js';

const notes = 'The new run has an ID and budgets of its own, and the settings of the old one, which stays as it is.';

export const continueRun: Command = command(
  {
    name: 'continue',
    operand: 'ID MESSAGE',
    summary: 'Follow up on a finished run, in the same conversation',
    flags: FOLLOW_UP_FLAGS,
    notes,
    example: 'loopchart continue 3f9a1c2e "Now add a test for it"',
  },
  async (id, values, io, message) => {
    if (!id || !message?.trim()) throw new UsageError('continue needs the ID of a run and a message, in quotes.');
    return (await import('../fork-run.js')).forkRun(id, { message }, values, io);
  },
);

export const fork: Command = command(
  {
    name: 'fork',
    operand: 'ID [MESSAGE]',
    summary: 'Start a new run from an earlier point of another',
    flags: { turn: { value: 'N', help: 'How many of its turns to keep' }, ...FOLLOW_UP_FLAGS },
    notes: `${notes}\nFiles stay as they are now: a fork undoes nothing.`,
    example: 'loopchart fork 3f9a1c2e --turn 4 "Try it without a new dependency"',
  },
  async (id, values, io, message) => {
    const turn = integerOf('turn', values.turn, 0);
    if (!id || turn === undefined) throw new UsageError('fork needs the ID of a run, and --turn N.');
    return (await import('../fork-run.js')).forkRun(id, { turn, message }, values, io);
  },
);
