import { errorResult, INTERRUPTED, toToolResult } from '../../domain/tool-result.js';
import { ANSWER, endOf, MESSAGE, type RuledCall, type RuleEvent, startOf } from '../../rules/events.js';
import type { SampleCall } from '../sample-calls.js';
import { SCRIPTED_FAILURE } from '../world/stand-ins.js';

/** A call that the model may make. Its own `args` are those that the rules hear, after validation. */
export interface PlannedCall extends RuledCall {
  written: SampleCall;
  isIdempotent: boolean;
}

/** One call from its start to its end. A call that is denied, refused or invalid sends nothing, so it needs no move. */
export interface CallMove {
  type: 'call';
  sample: PlannedCall;
  ending: 'returns' | 'fails' | 'crashes';
  events: [start: RuleEvent, end: RuleEvent];
}

/** Calls of one reply that run side by side. */
export interface OverlapMove {
  type: 'overlap';
  calls: CallMove[];
  /** For each end, the place of its call among those that are running. */
  order: number[];
  events: RuleEvent[];
}

/**
 * A final reply is `continued` by the rules, with a phase or an objection, is `rejected` by the verifier or the output's
 * schema, is `overtaken` by a message, or is `accepted`, which ends the run.
 */
export interface LoopMove {
  type: 'message' | 'continued' | 'rejected' | 'overtaken' | 'accepted';
  events: RuleEvent[];
}

/** One thing that the model, a tool or a person can make happen. */
export type Move = CallMove | OverlapMove | LoopMove;

export const A_MESSAGE: RuleEvent = { type: MESSAGE, args: {} };
export const AN_ANSWER: RuleEvent = { type: ANSWER, args: {} };

export const LOOP_MOVES: readonly LoopMove[] = [
  { type: 'accepted', events: [AN_ANSWER] },
  { type: 'continued', events: [AN_ANSWER] },
  { type: 'rejected', events: [AN_ANSWER] },
  { type: 'message', events: [A_MESSAGE] },
  { type: 'overtaken', events: [AN_ANSWER, A_MESSAGE] },
];

/** An idempotent call runs again after a crash, and so ends in one of the other ways. */
export function movesOf(sample: PlannedCall): CallMove[] {
  const { result = 'ok' } = sample.written;
  const start = startOf(sample);
  const moves: CallMove[] = [
    { type: 'call', sample, ending: 'returns', events: [start, endOf(sample, toToolResult(result))] },
    { type: 'call', sample, ending: 'fails', events: [start, endOf(sample, SCRIPTED_FAILURE)] },
    { type: 'call', sample, ending: 'crashes', events: [start, endOf(sample, errorResult(INTERRUPTED))] },
  ];
  return sample.isIdempotent ? moves.slice(0, -1) : moves;
}

/** The length of a scenario is the number of its calls, final replies and messages. */
export function lengthOf(move: Move): number {
  if (move.type === 'call') return 1;
  return move.type === 'overlap' ? move.calls.length : move.events.length;
}
