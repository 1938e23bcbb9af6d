import { isSameJson } from '../../internal/json.js';
import type { LogEntry, ResultEntry } from '../../transcript/log.js';
import { isSystem } from '../../transcript/message.js';

export const WARNING: string =
  'You are repeating calls that you have made before, and getting the same results. Take another approach, or give ' +
  'your final reply and say what is in the way. If you only repeat them again, the run will be stopped.';

/** The latest turns in a row that only repeated earlier calls, and got the same results. */
interface Streak {
  turns: number;
  /** How many of them came after the warning, if there was one. */
  sinceWarning?: number;
}

/** It follows from the log alone, so no pause, crash or deploy can lose count. */
export function streakIn(log: readonly LogEntry[], pollingTools: readonly string[] = []): Streak {
  // A person who asks again may well want the same calls again.
  const start = log.findLastIndex(({ type }) => type === 'prompt');
  const streak: Streak = { turns: 0 };
  let results: ResultEntry[] = [];
  for (let at = log.length - 1; at > start; at--) {
    const entry = log[at] as LogEntry;
    if (entry.type === 'result') {
      results.push(entry);
    } else if (entry.type === 'note' && entry.message.content === WARNING) {
      streak.sinceWarning = streak.turns;
    } else if (entry.type === 'reply') {
      const earlier = log.slice(Math.max(start, firstShown(log, at)), at);
      const isRepeat = (result: ResultEntry): boolean =>
        !isPoll(result, pollingTools) && earlier.some((other) => isSame(result, other));
      if (results.length === 0 || !results.every(isRepeat)) break;
      streak.turns += 1;
      results = [];
    }
  }
  return streak;
}

/** Where the results begin that the model could see at this entry. To fetch one that was hidden is no repeat. */
function firstShown(log: readonly LogEntry[], at: number): number {
  const compaction = log.findLast((entry, each) => each < at && entry.type === 'compaction');
  if (compaction?.type !== 'compaction') return 0;
  let places = 0;
  return log.findIndex(
    (entry) => 'message' in entry && !isSystem(entry.message) && places++ >= compaction.hiddenBefore,
  );
}

/** A call that was denied or invalid has polled nothing. */
function isPoll({ name, ran, isError }: ResultEntry, pollingTools: readonly string[]): boolean {
  return pollingTools.includes(name) && (ran || !isError);
}

/** The model never sees `metadata`, so a change in that is no news. */
function isSame({ name, args, isError, message }: ResultEntry, other: LogEntry): boolean {
  return (
    other.type === 'result' &&
    other.name === name &&
    other.isError === isError &&
    other.message.content === message.content &&
    isSameJson(other.args, args) &&
    isSameJson(other.message.parts, message.parts)
  );
}
