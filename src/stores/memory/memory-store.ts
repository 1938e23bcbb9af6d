import type { ListableStore, StoredRun } from '../store.js';

/**
 * A store that lasts as long as the process: for tests, and for runs that only need to pause.
 *
 * @example
 * const loop = deployer.loop({ model, store: memoryStore() }, toolkit);
 */
export function memoryStore(): ListableStore {
  const runs = new Map<string, { summary: StoredRun; entries: string[] }>();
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
        summary: { runId, agent, status, createdAt: summary?.createdAt ?? now, updatedAt: now },
      });
      return true;
    },
    load: async (runId) => [...(runs.get(runId)?.entries ?? [])],
    list: async () => [...runs.values()].map(({ summary }) => ({ ...summary })).reverse(),
    delete: async (runId) => runs.delete(runId),
  };
}
