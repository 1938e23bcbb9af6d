import { type Fields, isRecord, tryParse } from '../internal/json.js';
import { CHECKPOINT_VERSION, type Checkpoint } from './checkpoint.js';
import { inTime } from './in-time.js';
import { type Patch, patchBetween, patched } from './patch.js';
import { refuseNewer } from './read-checkpoint.js';
import { ResumeError } from './resume-error.js';
import type { Store } from './store.js';

const LISTS = ['messages', 'calls', 'toolCalls', 'failedCallIds', 'jobs'] as const;

/** What one write adds to a stored run: only what has changed, so that the run grows linearly. */
interface Entry {
  version: number;
  seq: number;
  /** Fields that are replaced whole. */
  set: Fields;
  /** Each changed list's new length, and the items that differ, by position. */
  lists: Partial<Record<(typeof LISTS)[number], { length: number; items: Fields }>>;
  /** Changes within the calls of members, by position. Each holds a whole run, which need not be written again. */
  members?: Record<string, Patch>;
}

/** The entry that turns one checkpoint into the next. Updates never mutate, so most unchanged items are identical. */
export function entryBetween(before: Checkpoint | undefined, after: Checkpoint, seq: number): string {
  const entry: Entry = { version: CHECKPOINT_VERSION, seq, set: {}, lists: {} };
  for (const key of Object.keys(after) as (keyof Checkpoint)[]) {
    if (key === 'seq' || LISTS.some((name) => name === key)) continue;
    if (after[key] !== before?.[key]) entry.set[key] = after[key];
  }
  for (const name of LISTS) {
    const [earlier, later] = [before?.[name], after[name] ?? []];
    const items: Fields = {};
    for (let at = 0; at < later.length; at++) {
      const patch = patchBetween(earlier?.[at], later[at]);
      if (patch && name === 'calls' && before?.calls?.[at]?.member) (entry.members ??= {})[at] = patch;
      else if (patch) items[at] = later[at];
    }
    if (later.length !== earlier?.length || Object.keys(items).length > 0)
      entry.lists[name] = { length: later.length, items };
  }
  return JSON.stringify(entry);
}

/** A stored run as one checkpoint, yet to be checked, or undefined if the store has no such run. */
export async function loadRun(store: Store, runId: string): Promise<unknown> {
  const texts = await inTime(store.load(runId));
  if (texts.length === 0) return undefined;
  let fields: Fields = {};
  const lists = Object.fromEntries(LISTS.map((name): [string, unknown[]] => [name, []]));
  for (const [seq, text] of texts.entries()) {
    const corrupt = (): Error =>
      new ResumeError('corrupt', `The stored run "${runId}" is corrupt: entry ${seq} is damaged or out of place.`);
    const entry = tryParse(text) as Entry | undefined;
    refuseNewer(entry?.version, `The stored run "${runId}"`);
    if (!isRecord(entry) || entry.seq !== seq || !isRecord(entry.set) || !isRecord(entry.lists)) throw corrupt();
    fields = { ...fields, ...entry.set };
    for (const name of LISTS) {
      const change = entry.lists[name];
      if (change !== undefined && !applyChange(lists[name] as unknown[], change)) throw corrupt();
    }
    try {
      const calls = lists.calls as unknown[];
      for (const [at, patch] of Object.entries(entry.members ?? {}))
        calls[Number(at)] = patched(calls[Number(at)], patch);
    } catch {
      throw corrupt();
    }
  }
  return { ...fields, ...lists, seq: texts.length };
}

function applyChange(list: unknown[], change: unknown): boolean {
  if (!isRecord(change) || !isRecord(change.items)) return false;
  for (const [position, item] of Object.entries(change.items)) {
    if (!/^\d+$/.test(position) || Number(position) > list.length) return false;
    list[Number(position)] = item;
  }
  const { length } = change;
  if (typeof length !== 'number' || !Number.isInteger(length) || length < 0 || length > list.length) return false;
  list.length = length;
  return true;
}
