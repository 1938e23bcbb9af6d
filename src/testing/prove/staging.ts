import { defined, isSameJson } from '../../internal/json.js';
import type { RuleEvent } from '../../rules/events.js';
import type { ExploreOptions } from '../explore/options.js';
import { simulator } from '../explore/simulator.js';
import { eventsSeen } from '../invariants/claims.js';
import type { Subject } from '../world/build.js';
import type { Interruption, Scenario, ScenarioCall, ScenarioTurn } from '../world/scenario.js';
import { A_MESSAGE, type CallMove, type Move } from './moves.js';

/** More things than finish in one turn, however many rulings, approvals and writes it takes. */
const MAX_AFTER = 24;

/** A scenario, and whether the real machine makes the moves in it. */
export interface Staged {
  scenario: Scenario;
  isFaithful: boolean;
}

/**
 * Turns moves into a scenario. A scenario times a message or a crash by how many things have finished before it. That
 * is the chart's business, so each moment is found by trying them on the real machine.
 */
export async function stage(given: ExploreOptions, moves: readonly Move[], subject: Subject): Promise<Staged> {
  const store = moves.some(crashesIn) || undefined;
  const simulate = simulator({ ...given, overrides: { maxTurns: moves.length + 1 }, hidesMembers: true });
  const expected: RuleEvent[] = [A_MESSAGE];
  const isFaithful = async (turns: ScenarioTurn[]): Promise<boolean> => {
    const { trace } = await simulate({ store, turns });
    return isSameJson(eventsSeen(trace.steps).slice(0, expected.length), expected);
  };
  const timed = async (turns: ScenarioTurn[], by: Interruption['by']): Promise<ScenarioTurn[]> => {
    for (let after = 0; after <= MAX_AFTER; after++) {
      const tried = interrupted(turns, { by, after });
      if (await isFaithful(tried)) return tried;
    }
    return interrupted(turns, { by });
  };

  let turns: ScenarioTurn[] = [];
  for (const move of moves) {
    expected.push(...move.events);
    // A message needs a turn to arrive in, and an empty reply makes one that no rule hears.
    if (move.type !== 'message' || turns.length === 0) turns.push(turnOf(move, subject));
    if (move.type === 'message' || move.type === 'overtaken') turns = await timed(turns, 'message');
    if (crashesIn(move)) turns = await timed(turns, 'crash');
  }
  return { scenario: defined({ store, turns }), isFaithful: await isFaithful(turns) };
}

function callsIn(move: Move): CallMove[] {
  if (move.type === 'call') return [move];
  return move.type === 'overlap' ? move.calls : [];
}

function crashesIn(move: Move): boolean {
  return callsIn(move).some(({ ending }) => ending === 'crashes');
}

export function turnOf(move: Move, { spec }: Subject): ScenarioTurn {
  if (move.type === 'message') return { fault: 'empty' };
  if (move.type === 'rejected') return spec.completion?.verify ? { verdict: 'rejected' } : { fault: 'misfit' };
  const calls = callsIn(move).map(
    ({ sample, ending }): ScenarioCall =>
      ending === 'fails' ? { ...sample.written, fault: 'toolFails' } : sample.written,
  );
  if (move.type === 'overlap' && move.order.some((place) => place > 0)) return { calls, order: move.order };
  return calls.length > 0 ? { calls } : {};
}

function interrupted(turns: ScenarioTurn[], interruption: Interruption): ScenarioTurn[] {
  const { interruptions = [], ...last } = turns.at(-1) ?? {};
  return turns.with(-1, { ...last, interruptions: [...interruptions, interruption] });
}
