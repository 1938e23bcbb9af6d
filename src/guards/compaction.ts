import { isRecord } from '../internal/json.js';
import { type Overflow, overflowIn } from '../machines/compaction/overflow.js';
import { FULL, planFor } from '../machines/compaction/plan.js';
import { afterOverflow, summaryWindowOf, tokensInView, windowOf } from '../machines/compaction/window.js';
import type { LoopContext } from '../machines/context.js';
import type { GuardArgs } from './guard-args.js';
import { canRetry } from './model.js';

/** Below this, a summary's call that still overflows has another cause than its size. */
const LEAST_WINDOW_TOKENS = 500;

const errorIn = ({ event }: GuardArgs): unknown => ('error' in event ? event.error : undefined);

function needsCompaction(context: LoopContext): boolean {
  const full = windowOf(context) * (context.hasSummaryFailed ? 1 : FULL);
  return full < Infinity && tokensInView(context) >= full && planFor(context) !== undefined;
}

const overflowOf = ({ context, event }: GuardArgs): Overflow | undefined => overflowIn(event, windowOf(context));

function canShortenAfter(context: LoopContext, overflow: Overflow | undefined): boolean {
  return overflow !== undefined && needsCompaction({ ...context, ...afterOverflow(context, overflow) });
}

function fitsWithoutSummary(context: LoopContext, error: unknown): boolean {
  if (isRecord(error) && error.hook !== undefined) return false;
  return tokensInView({ ...context, compaction: planFor(context)?.compaction }) < windowOf(context);
}

export const compactionGuards = {
  needsCompaction: ({ context }: GuardArgs): boolean => needsCompaction(context),
  needsNoSummary: ({ context }: GuardArgs): boolean => planFor(context)?.summaryChars === undefined,
  didOverflow: (args: GuardArgs): boolean => overflowOf(args) !== undefined,
  didOverflowAndCanShorten: (args: GuardArgs): boolean => canShortenAfter(args.context, overflowOf(args)),
  canRetrySummary: (args: GuardArgs): boolean => canRetry(args.context, errorIn(args)),
  wasSummaryTooLarge: (args: GuardArgs): boolean =>
    overflowOf(args) !== undefined && summaryWindowOf(args.context) > LEAST_WINDOW_TOKENS,
  fitsWithoutSummary: (args: GuardArgs): boolean => fitsWithoutSummary(args.context, errorIn(args)),
};
