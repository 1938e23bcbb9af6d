import { aCount } from '../../internal/check.js';
import { type LogEntry, readLog } from '../../transcript/log.js';
import type { SavedRun } from '../saving/to-checkpoint.js';

/** What a fork takes over from its original. All else, its budgets too, begins afresh. */
export interface Branch {
  log: LogEntry[];
  turns: number;
  /** Absent where a replay gives a run its earlier messages this way. */
  isFork?: true;
}

/** A run as it stood before the model call of that turn, under a new name. */
export function branchOf(saved: SavedRun, turn: number, runId: string, hasPrompt: boolean): Branch {
  aCount(turn, 'forkOptions.turn');
  const start = saved.log.findLastIndex(({ type }) => type === 'run');
  const replies = saved.log.flatMap(({ type }, at) => (type === 'reply' && at > start ? [at] : []));
  const last = replies.length - Number(readLog(saved.log).open !== undefined);
  if (turn > last) {
    throw new RangeError(`The run "${saved.runId}" can be forked before the turns 0 to ${last}, but not ${turn}.`);
  }
  const log = saved.log.slice(0, replies[turn]).with(start, { type: 'run', runId });
  const latest = readLog(log).transcript.messages.at(-1)?.role;
  if (!hasPrompt && latest !== 'user' && latest !== 'tool') {
    throw new TypeError(`Before turn ${turn} of "${saved.runId}" the model has nothing to reply to; give a prompt.`);
  }
  return { log, turns: turn, isFork: true };
}
