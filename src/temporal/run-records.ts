import type { Task } from './as-activity.js';
import { CARRIED_KEY, type Carried, LOG_KEY, type Place, type RunRecord } from './contract.js';

const MAX_CACHED_RUNS = 100;

/** A worker remembers the logs of the runs that it served last. A log only grows, so it asks only for what it lacks. */
export class RunRecords {
  readonly #cache = new Map<string, RunRecord>();

  /** The run as it stood when its chart asked for this step. */
  async at({ loop, entries }: Place, task: Task): Promise<RunRecord> {
    const name = `${task.execution}.${loop}`;
    let record = this.#cache.get(name);
    if (!record || record.log.length < entries) {
      const known = record?.log ?? [];
      const rest = await task.read<RunRecord>(`${LOG_KEY}${known.length}:${entries}`);
      record = { ...rest, log: known.concat(rest.log) };
    }
    // Deleting first keeps the map in order of use.
    this.#cache.delete(name);
    this.#cache.set(name, record);
    if (this.#cache.size > MAX_CACHED_RUNS) this.#cache.delete(this.#cache.keys().next().value as string);
    return { ...record, log: record.log.slice(0, entries) };
  }

  /** The run that an earlier execution has handed on. */
  async carriedFrom(execution: string, task: Task): Promise<Carried> {
    // Each slice that is read from a closed execution replays it, so what the worker knows saves much.
    const known = this.#cache.get(`${execution}.0`)?.log ?? [];
    const { checkpoint, ...rest } = await task.read<Carried>(CARRIED_KEY + known.length, execution);
    this.#cache.delete(`${execution}.0`);
    return { ...rest, checkpoint: { ...checkpoint, log: known.concat(checkpoint.log) } };
  }
}
