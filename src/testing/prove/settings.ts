import { aBoolean, anIntegerFrom, type Check, shape } from '../../internal/check.js';

/** How far `prove` goes, and what it lets pass. */
export interface ProofSettings {
  /** The most states of all the rules together, with or without a claim; 250,000 by default. */
  maxStates?: number;
  /** The most states of any one rule or claim, its context included; 2,000 by default. */
  maxStatesPerRule?: number;
  /** How many of the calls that a claim names are tried side by side; 3 by default. */
  maxAtOnce?: number;
  /** Counts the states from which the run cannot finish, and does not reject for them. */
  allowDeadEnds?: boolean;
}

export const someSettings: Check = shape({
  maxStates: anIntegerFrom(1),
  maxStatesPerRule: anIntegerFrom(1),
  maxAtOnce: anIntegerFrom(2),
  allowDeadEnds: aBoolean,
});

export function withDefaults(given: ProofSettings): Required<ProofSettings> {
  const { maxStates = 250_000, maxStatesPerRule = 2000, maxAtOnce = 3, allowDeadEnds = false } = given;
  return { maxStates, maxStatesPerRule, maxAtOnce, allowDeadEnds };
}

/** A search has met one of the bounds, so what it has not found may still be there. */
export class Outgrown extends Error {}
