import { toMermaid } from '../../diagram/mermaid.js';
import type { LoopPath } from '../paths/types.js';
import type { Reach } from './reach.js';
import { coverageTable } from './table.js';

/** A state or a transition of the chart. */
export interface CoverageItem {
  id: string;
  /** Such as `running.ready: [isOutOfTurns] → running.stopping`. */
  label: string;
}

/** Every state, or every transition, in exactly one of three lists. */
export interface CoverageTally {
  covered: CoverageItem[];
  missed: CoverageItem[];
  /** What this agent rules out, such as a budget that it does not have. */
  unreachable: (CoverageItem & { reason: string })[];
  /** Of what is reachable, rounded down. */
  percent: number;
}

/** What the paths that have run and passed went through. */
export interface Coverage {
  states: CoverageTally;
  transitions: CoverageTally;
  /** The guardrails that denied no call. */
  untrippedGuardrails: string[];
  /** The figures, and all that was not covered, as text. */
  table: () => string;
  /** The chart in Mermaid, with what was missed marked. */
  diagram: () => string;
  /** Throws, with the table, if anything was missed. */
  assertComplete: () => void;
}

/** What each path's agent can reach, and what the path's passing runs have visited. */
export const ledgers = new WeakMap<LoopPath, { reach: Reach; visited: Set<string> }>();

/**
 * Measures what the runs of these paths covered. A path that has not run, or that failed, counts for nothing.
 *
 * @example
 * afterAll(() => pathCoverage(paths).assertComplete());
 */
export function pathCoverage(paths: readonly LoopPath[]): Coverage {
  const all = Array.isArray(paths) ? paths.map((path: LoopPath) => ledgers.get(path)) : [];
  const reach = all[0]?.reach;
  if (!reach || all.some((ledger) => ledger?.reach !== reach))
    throw new TypeError('pathCoverage takes one or more paths, all from the same `await loopPaths(...)`.');
  const visited = new Set(all.flatMap((ledger) => [...(ledger?.visited ?? [])]));
  const states = tally(reach.states, visited);
  const transitions = tally(reach.transitions, visited);
  const untrippedGuardrails = reach.guardrails.flatMap(({ id, label }) => (visited.has(id) ? [] : label));
  const missed = { states: states.missed.map(({ id }) => id), transitions: transitions.missed.map(({ id }) => id) };
  const table = (): string => coverageTable(states, transitions, reach.advice);
  return {
    states,
    transitions,
    untrippedGuardrails,
    table,
    diagram: () => toMermaid(reach.machine, { missed }),
    assertComplete() {
      if (missed.states.length + missed.transitions.length > 0)
        throw new Error(`The paths that passed do not cover the chart.\n\n${table()}`);
    },
  };
}

function tally(items: Reach['states'], visited: ReadonlySet<string>): CoverageTally {
  const lists: Omit<CoverageTally, 'percent'> = { covered: [], missed: [], unreachable: [] };
  for (const { reason, ...item } of items) {
    if (visited.has(item.id)) lists.covered.push(item);
    else if (reason) lists.unreachable.push({ ...item, reason });
    else lists.missed.push(item);
  }
  const { covered, missed } = lists;
  return { ...lists, percent: Math.floor((100 * covered.length) / (covered.length + missed.length)) };
}
