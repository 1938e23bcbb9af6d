import type { Cause } from '../../domain/outcome.js';
import { aCount, anObject, anything, optional, shape } from '../../internal/check.js';
import { defined } from '../../internal/json.js';
import { callsPart } from '../calls/context.js';
import { type Call, isIn } from '../calls/stages.js';
import type { ContextPart, LoopContext } from '../context.js';
import { inboxPart } from '../inbox/context.js';
import type { SavedRun } from '../saving/to-checkpoint.js';

/** These say nothing against the work itself, so `retry` goes on after them. */
const PASSING_CAUSES: readonly Cause[] = [
  'model',
  'cancelled',
  'timeout',
  'maxTurns',
  'maxTokens',
  'maxToolCalls',
  'maxWallMs',
  'maxCost',
  'stuck',
];

export function canGoOnAfter(cause: Cause | undefined): boolean {
  return PASSING_CAUSES.some((each) => each === cause);
}

/** The stored fields that `stopping` closes, as they were before it did, and how long the log was then. */
type Unclosed = Pick<SavedRun, 'calls' | 'callsRun' | 'signOff' | 'inbox' | 'hasUnscreened'> & { logLength: number };

export interface ResumingContext {
  unclosed?: Unclosed;
}

// The values are checked once they are back in their places.
const someUnclosed = shape(
  { logLength: aCount, calls: anObject, callsRun: aCount, signOff: anything, inbox: anything, hasUnscreened: anything },
  ['logLength', 'calls', 'callsRun'],
);

export const resumingPart: ContextPart<ResumingContext> = {
  fresh: () => ({}),
  stored: { unclosed: optional(someUnclosed) },
};

/** What a stop is about to close, if a `retry` could take it up again. */
export function keptForRetry(context: LoopContext): ResumingContext {
  const { calls, signOff, inbox, log, stop } = context;
  const isAnyOpen = signOff || inbox.length > 0 || calls.some((call) => !isIn('over', call));
  if (!isAnyOpen || !canGoOnAfter(stop?.cause)) return {};
  // A crash leaves it unknown whether a claimed call started. A stop does not.
  const known = calls.map((call): Call => (call.stage === 'claimed' ? { ...call, stage: 'allowed' } : call));
  const open = {
    signOff,
    inbox,
    ...callsPart.save?.({ ...context, calls: known }, 0),
    ...inboxPart.save?.(context, 0),
  };
  return { unclosed: defined({ logLength: log.length, ...open }) as Unclosed };
}
