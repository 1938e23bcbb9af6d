import { consult, type Rulebook, type Standing } from '../rules/consult.js';
import { eventsOf } from '../rules/events.js';
import type { LogEntry } from '../transcript/log.js';

/**
 * Says where this worker's own rules stand after a log. Another worker's word will not do, since a deploy may have
 * changed a rule. Only the entries that this worker has not yet read are folded in.
 */
export function standingsReader(book: Rulebook): (log: readonly LogEntry[]) => Standing[] {
  const after = new WeakMap<LogEntry, Standing[]>();
  return (log) => {
    const known = log.findLastIndex((entry) => after.has(entry));
    const events = log.slice(known + 1).flatMap(eventsOf);
    const { standings } = consult(book, { standings: after.get(log[known] as LogEntry), events, isAnswered: false });
    after.set(log.at(-1) as LogEntry, standings);
    return standings;
  };
}
