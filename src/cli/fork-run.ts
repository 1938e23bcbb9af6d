import type { Io, Values } from './command.js';
import type { FOLLOW_UP_FLAGS } from './commands/shared-flags.js';
import { UsageError } from './exit.js';
import { withSavedRun } from './saved-run.js';
import { titleOf, workAnew } from './start-run.js';

/** Starts a run from another's conversation: before a turn, or with none given, at its end. */
export function forkRun(
  from: string,
  { turn, message }: { turn?: number; message?: string },
  flags: Values<typeof FOLLOW_UP_FLAGS>,
  io: Io,
): Promise<number> {
  return withSavedRun(from, flags, io, ({ runId: _, ...job }, { turns, stop, verdict }) => {
    if (turn === undefined && !stop && !verdict?.ok) {
      throw new UsageError(`The run ${from} has not finished; go on with "loopchart resume", or branch off with fork.`);
    }
    const prompt = message?.trim();
    const settings = { ...job.settings, title: prompt ? titleOf(prompt, job.settings) : job.settings.title };
    return workAnew({ ...job, settings }, (loop, runId) =>
      loop.forkStream(from, { turn: turn ?? turns, prompt, runId, signal: io.signal }),
    );
  });
}
