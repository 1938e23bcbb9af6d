// #region contract
import { test } from 'node:test';
import type { Store } from 'loopchart';
import { storeContract } from 'loopchart/testing';

function mapStore(): Store {
  const runs = new Map<string, string[]>();
  return {
    async append({ runId, seq, data }) {
      const entries = runs.get(runId) ?? [];
      if (entries.length !== seq) return false;
      runs.set(runId, [...entries, data]);
      return true;
    },
    load: async (runId) => runs.get(runId) ?? [],
  };
}

for (const { name, run } of storeContract(mapStore)) await test(name, run);
// #endregion
