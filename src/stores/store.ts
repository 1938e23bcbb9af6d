import type { Status } from '../domain/outcome.js';

/** One write of a run. */
export interface StoreEntry {
  runId: string;
  /** Its place in the run, from 0. */
  seq: number;
  /** JSON text, to be kept as it is. */
  data: string;
  /** For listings; the loop never reads it back. */
  agent: string;
  /** For listings. A run whose process crashed stays `running`. */
  status: Status | 'running';
}

/** Keeps runs as append-only lists. */
export interface Store {
  /**
   * Adds the entry if its run holds exactly `seq` entries, and says whether it did. The test and the write must be one
   * atomic step, and the entry must be durable by the time that this resolves.
   */
  append: (entry: StoreEntry) => Promise<boolean>;
  /** The `data` of a run's entries, in order; none for an unknown run. */
  load: (runId: string) => Promise<string[]>;
}

/** A run, as a listing shows it. Times are milliseconds since the epoch. */
export interface StoredRun extends Pick<StoreEntry, 'runId' | 'agent' | 'status'> {
  createdAt: number;
  updatedAt: number;
}

/** A store whose runs can be listed and removed. */
export interface ListableStore extends Store {
  /** The most recently written run comes first. */
  list(): Promise<StoredRun[]>;
  /** Says whether there was such a run. A process that is still running it stops at its next write. */
  delete(runId: string): Promise<boolean>;
}
