// What the stores' reads have in common, so that all of them refuse and answer alike.
import { STATUSES } from '../domain/outcome.js';
import { aString, type Check, expecting, oneOf, shape } from '../internal/check.js';
import { ResumeError } from './resume-error.js';
import type { RunQuery, StoredRun } from './store.js';

// A database takes no integer of unbounded size.
const aSafeIntegerFrom = (least: number): Check =>
  expecting(`an integer from ${least} up`, (value) => Number.isSafeInteger(value) && (value as number) >= least);

export function checkQuery(query: RunQuery = {}): RunQuery {
  shape({
    agent: aString,
    status: oneOf(['running', ...STATUSES]),
    prefix: aString,
    updatedBefore: expecting('a number of milliseconds since the epoch', Number.isFinite),
    limit: aSafeIntegerFrom(1),
    after: expecting('the cursor of a listed run', (value) => typeof value === 'string' && /^\d{1,16}$/.test(value)),
  })(query, 'list: query');
  return query;
}

export function checkPosition(seq: number): void {
  aSafeIntegerFrom(0)(seq, 'loadFrom: seq');
}

/** `place` is where the run's last write comes among all of the store's writes. */
export function listed(run: StoredRun, place: number | string, query: RunQuery | undefined): StoredRun {
  return query ? { ...run, cursor: String(place) } : { ...run };
}

/** Without its last entries a run would look younger, and repeat calls that it has made. */
export function whole(runId: string, entries: string[], expected: number): string[] {
  if (entries.length === Math.max(0, expected)) return entries;
  throw new ResumeError('corrupt', `The stored run "${runId}" is corrupt: some of its entries are missing.`);
}
