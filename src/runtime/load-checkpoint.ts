import { describe } from '../internal/text.js';
import { checkSaved, readCheckpoint } from '../machines/saving/read-checkpoint.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import type { Provisions } from '../machines/scope.js';
import { CHECKPOINT_VERSION, type Checkpoint } from '../stores/checkpoint.js';
import { foldEntries } from '../stores/entries.js';
import { type Impatience, inTime } from '../stores/in-time.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Store } from '../stores/store.js';

/** A checked checkpoint, and what the store holds of it. */
export type Loaded = Required<Pick<Provisions, 'checked' | 'stored'>>;

/** Where a run stands now. The store knows better than a checkpoint, which may have been resumed since. */
export async function latestCheckpoint(
  from: Checkpoint | string,
  agent: string,
  store: Store | undefined,
  impatience?: Impatience,
): Promise<Loaded> {
  if (typeof from !== 'string') {
    const given = readCheckpoint(from, agent);
    const loaded = store && (await loadRun(store, given.runId, agent, impatience));
    return loaded ?? { checked: { ...given, seq: 0 }, stored: {} };
  }
  const hint = from.trimStart().startsWith('{') ? ' If this text is a checkpoint, pass it through JSON.parse.' : '';
  if (!store) throw new TypeError(`Resuming by run id needs options.store; set it, or pass the checkpoint.${hint}`);
  const loaded = await loadRun(store, from, agent, impatience);
  if (!loaded) throw new ResumeError('unknownRun', `The store has no run ${describe(from)}.${hint}`);
  return loaded;
}

export async function loadRun(
  store: Store,
  runId: string,
  agent?: string,
  impatience?: Impatience,
): Promise<Loaded | undefined> {
  const texts = await inTime(store.load(runId), impatience);
  if (texts.length === 0) return undefined;
  const folded = foldEntries(texts, runId);
  const checked: SavedRun = checkSaved(folded, agent);
  return { checked, stored: folded.version === CHECKPOINT_VERSION ? { run: checked } : {} };
}

/**
 * A stored run's checkpoint, for a machine's `input`, or undefined if the store has no such run.
 *
 * @example
 * createActor(machine, { input: { checkpoint: await loadCheckpoint(store, runId) } });
 */
export async function loadCheckpoint(store: Store, runId: string): Promise<Checkpoint | undefined> {
  return (await loadRun(store, runId))?.checked;
}
