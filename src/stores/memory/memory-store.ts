import { checkPosition, checkQuery, listed } from '../reading.js';
import type { RunQuery, SearchableStore, StoredRun } from '../store.js';

/**
 * A store that lasts as long as the process: for tests, and for runs that only need to pause.
 *
 * @example
 * const loop = deployer.loop({ model, store: memoryStore() }, toolkit);
 */
export function memoryStore(): SearchableStore {
  const runs = new Map<string, { summary: StoredRun; entries: string[]; place: number }>();
  let writes = 0;
  return {
    async append({ runId, seq, data, agent, status }) {
      const now = Date.now();
      const { entries = [], summary } = runs.get(runId) ?? {};
      if (entries.length !== seq) return false;
      entries.push(data);
      // Deleting first keeps the map in order of writing.
      runs.delete(runId);
      runs.set(runId, {
        entries,
        place: ++writes,
        summary: { runId, agent, status, createdAt: summary?.createdAt ?? now, updatedAt: now },
      });
      return true;
    },
    load: async (runId) => [...(runs.get(runId)?.entries ?? [])],
    async loadFrom(runId, seq) {
      checkPosition(seq);
      return runs.get(runId)?.entries.slice(seq) ?? [];
    },
    async list(query) {
      const { after = Infinity, limit, ...filters } = checkQuery(query);
      return [...runs.values()]
        .filter(({ summary, place }) => place < Number(after) && fits(summary, filters))
        .reverse()
        .slice(0, limit)
        .map(({ summary, place }) => listed(summary, place, query));
    },
    delete: async (runId) => runs.delete(runId),
  };
}

function fits(
  run: StoredRun,
  { agent = run.agent, status = run.status, prefix = '', updatedBefore = Infinity }: RunQuery,
): boolean {
  return run.agent === agent && run.status === status && run.runId.startsWith(prefix) && run.updatedAt < updatedBefore;
}
