import { type Fields, isRecord } from '../internal/json.js';
import { CHECKPOINT_VERSION, type Checkpoint, refuseNewer } from './checkpoint.js';
import { type Patch, patchBetween, patched } from './patch.js';
import { ResumeError } from './resume-error.js';
import { applyVersion1 } from './version-1.js';

type Logged = Checkpoint & { log: readonly unknown[] };

/** What one write adds to a stored run: only what has changed, so that the run grows linearly. */
export interface Changes {
  /** How much of the log stays, where a `retry` takes back the results that a stop gave to open calls. */
  kept?: number;
  /** The log's new entries. */
  log?: readonly unknown[];
  /** How the checkpoint's other fields change. A patch that gives them whole starts the log afresh too. */
  patch?: Patch;
}

/** Updates never mutate, so most of what has not changed is identical, and costs nothing to compare. */
export function changesBetween(before: Logged | undefined, after: Logged, kept?: number): Changes {
  const fieldsOf = ({ log: _, seq: __, ...fields }: Logged): Fields => fields;
  const log = after.log.slice(kept ?? before?.log.length);
  return {
    kept,
    log: log.length > 0 ? log : undefined,
    patch: patchBetween(before && fieldsOf(before), fieldsOf(after)),
  };
}

export function toEntry(seq: number, changes: Changes): string {
  return JSON.stringify({ version: CHECKPOINT_VERSION, seq, ...changes });
}

/** A stored run's entries as one checkpoint, yet to be checked. It has the version of its latest changes. */
export function foldEntries(texts: readonly string[], runId: string): Fields {
  let run: Fields = {};
  for (const [seq, text] of texts.entries()) {
    try {
      const entry = JSON.parse(text) as Fields;
      if ('thread' in entry) throw new ResumeError('unknownRun', `"${runId}" is a thread; open it with agent.thread.`);
      refuseNewer(entry.version, `The stored run "${runId}"`);
      if (entry.seq !== seq) throw new TypeError('The entry is out of place.');
      run = entry.version === 1 ? applyVersion1(run, entry) : applyChanges(run, entry);
    } catch (error) {
      if (error instanceof ResumeError) throw error;
      throw new ResumeError(
        'corrupt',
        `The stored run "${runId}" is corrupt: entry ${seq} is damaged or out of place.`,
      );
    }
  }
  return { ...run, seq: texts.length };
}

/** The checkpoint after some changes. Its log is the same list, which has grown. */
export function applyChanges(run: Fields, { kept, log: added = [], patch }: Changes): Fields {
  const next = patch ? patched(run, patch) : run;
  if (!isRecord(next) || !Array.isArray(added)) throw new TypeError('The entry does not fit.');
  if (kept !== undefined) (next.log as unknown[]).length = kept;
  for (const entry of added) ((next.log ??= []) as unknown[]).push(entry);
  return next;
}
