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
  /** As `load`, from the entry at `seq` on. Without it, whoever follows a long run loads the whole of it each time. */
  loadFrom?: (runId: string, seq: number) => Promise<string[]>;
}

/** The entries from `seq` on, from any store. */
export async function loadFrom(store: Store, runId: string, seq: number): Promise<string[]> {
  return store.loadFrom ? store.loadFrom(runId, seq) : (await store.load(runId)).slice(seq);
}

/** A run, as a listing shows it. Times are milliseconds since the epoch. */
export interface StoredRun extends Pick<StoreEntry, 'runId' | 'agent' | 'status'> {
  createdAt: number;
  updatedAt: number;
  /** Its place in the listing, to pass as `after`. Only a listing that was given a query has it. */
  cursor?: string;
}

/** A store whose runs can be listed and removed. */
export interface ListableStore extends Store {
  /** The most recently written run comes first. */
  list(): Promise<StoredRun[]>;
  /** Says whether there was such a run. A process that is still running it stops at its next write. */
  delete(runId: string): Promise<boolean>;
}

/** Which runs to list. A run must fit every field that is given. */
export interface RunQuery {
  agent?: string | undefined;
  status?: StoreEntry['status'] | undefined;
  /** What the run's id starts with. */
  prefix?: string | undefined;
  /** The run was last written before this time, in milliseconds since the epoch. */
  updatedBefore?: number | undefined;
  /** The most runs to give. */
  limit?: number | undefined;
  /** The `cursor` of the last run of the page before. */
  after?: string | undefined;
}

/** A store whose listing takes filters and comes in pages. */
export interface SearchableStore extends ListableStore {
  list(query?: RunQuery): Promise<StoredRun[]>;
}
