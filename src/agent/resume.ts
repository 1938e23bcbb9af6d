import { describe } from '../internal/text.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import { loadRun } from '../stores/entries.js';
import { readCheckpoint } from '../stores/read-checkpoint.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Store } from '../stores/store.js';

/** Where a run stands now. The store knows better than a checkpoint, which may have been resumed since. */
export async function latestCheckpoint(
  from: Checkpoint | string,
  agent: string,
  store: Store | undefined,
): Promise<Checkpoint> {
  if (typeof from !== 'string') {
    const given = readCheckpoint(from, agent);
    const stored = store && (await loadRun(store, given.runId));
    return stored ? readCheckpoint(stored, agent) : { ...given, seq: 0 };
  }
  const hint = from.trimStart().startsWith('{') ? ' If this text is a checkpoint, pass it through JSON.parse.' : '';
  if (!store) throw new TypeError(`Resuming by run id needs options.store; set it, or pass the checkpoint.${hint}`);
  const stored = await loadRun(store, from);
  if (!stored) throw new ResumeError('unknownRun', `The store has no run ${describe(from)}.${hint}`);
  return readCheckpoint(stored, agent);
}

/**
 * A stored run's checkpoint, for a machine's `input`, or undefined if the store has no such run.
 *
 * @example
 * createActor(machine, { input: { checkpoint: await loadCheckpoint(store, runId) } });
 */
export async function loadCheckpoint(store: Store, runId: string): Promise<Checkpoint | undefined> {
  const stored = (await loadRun(store, runId)) as Checkpoint | undefined;
  return stored && readCheckpoint(stored, stored.agent);
}
