import { isRecord } from '../../internal/json.js';
import type { Scenario } from '../world/scenario.js';

/** A sample call is kept whole, and an interruption needs its cause. */
const KEPT = new Set(['name', 'args', 'result', 'by']);

/**
 * Drops and lowers parts of a failing scenario until no single such change still fails. fast-check's shrinking does
 * not go back to a part that it has finished with, though later changes may have freed it.
 */
export async function prune(scenario: Scenario, stillFails: (smaller: Scenario) => Promise<boolean>): Promise<void> {
  for (const smaller of smallerThan(scenario) as Iterable<Scenario>) {
    if (await stillFails(smaller)) return prune(smaller, stillFails);
  }
}

function* smallerThan(value: unknown): Iterable<unknown> {
  if (Array.isArray(value)) {
    for (const index of value.keys()) yield value.toSpliced(index, 1);
    for (const [index, item] of value.entries())
      for (const smaller of smallerThan(item)) yield value.with(index, smaller);
  } else if (isRecord(value)) {
    for (const key of Object.keys(value).filter((name) => !KEPT.has(name))) {
      const { [key]: field, ...rest } = value;
      yield rest;
      if (key === 'after') for (let after = 1; after < Number(field); after++) yield { ...value, after };
      for (const smaller of smallerThan(field)) yield { ...value, [key]: smaller };
    }
  }
}
