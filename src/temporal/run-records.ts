import type { Task } from './as-activity.js';
import { CARRIED_KEY, type Carried, LOG_KEY, type Place, type RunRecord } from './contract.js';

const MAX_CACHED_RUNS = 100;

export interface RunRecords {
  /** The run as it stood when its chart asked for this step. */
  at: (place: Place, task: Task) => Promise<RunRecord>;
  /** The run that an earlier execution has handed on. */
  carriedFrom: (execution: string, task: Task) => Promise<Carried>;
}

/** A worker remembers the logs of the runs that it served last. A log only grows, so it asks only for what it lacks. */
export function runRecords(): RunRecords {
  const cache = new Map<string, RunRecord>();

  async function at({ loop, entries }: Place, task: Task): Promise<RunRecord> {
    const name = `${task.execution}.${loop}`;
    let record = cache.get(name);
    if (!record || record.log.length < entries) {
      const known = record?.log ?? [];
      const rest = await task.read<RunRecord>(`${LOG_KEY}${known.length}:${entries}`);
      record = { ...rest, log: known.concat(rest.log) };
    }
    // Deleting first keeps the map in order of use.
    cache.delete(name);
    cache.set(name, record);
    if (cache.size > MAX_CACHED_RUNS) cache.delete(cache.keys().next().value as string);
    return { ...record, log: record.log.slice(0, entries) };
  }

  // Each slice that is read from a closed execution replays it, so what the worker knows saves much.
  async function carriedFrom(execution: string, task: Task): Promise<Carried> {
    const known = cache.get(`${execution}.0`)?.log ?? [];
    const { checkpoint, ...rest } = await task.read<Carried>(CARRIED_KEY + known.length, execution);
    cache.delete(`${execution}.0`);
    return { ...rest, checkpoint: { ...checkpoint, log: known.concat(checkpoint.log) } };
  }

  return { at, carriedFrom };
}
