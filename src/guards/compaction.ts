import { type Overflow, overflowIn } from '../machines/compaction/overflow.js';
import { FULL, planFor } from '../machines/compaction/plan.js';
import { afterOverflow, summaryWindowOf, tokensInView, windowOf } from '../machines/compaction/window.js';
import type { LoopContext } from '../machines/context.js';
import type { GuardArgs } from './guard-args.js';
import { errorIn, isHookFault } from './stopping.js';

/** Below this, a summary's call that still overflows has another cause than its size. */
const LEAST_WINDOW_TOKENS = 500;

function needsCompaction(context: LoopContext): boolean {
  const full = windowOf(context) * (context.hasSummaryFailed ? 1 : FULL);
  return full < Infinity && tokensInView(context) >= full && planFor(context) !== undefined;
}

const overflowOf = ({ context, event }: GuardArgs): Overflow | undefined => overflowIn(event, windowOf(context));

function didOverflowAndCanShorten(args: GuardArgs): boolean {
  const overflow = overflowOf(args);
  return overflow !== undefined && needsCompaction({ ...args.context, ...afterOverflow(args.context, overflow) });
}

function fitsWithoutSummary({ context, event }: GuardArgs): boolean {
  if (isHookFault(errorIn(event))) return false;
  return tokensInView({ ...context, compaction: planFor(context)?.compaction }) < windowOf(context);
}

export const compactionGuards = {
  needsCompaction: ({ context }: GuardArgs): boolean => needsCompaction(context),
  needsNoSummary: ({ context }: GuardArgs): boolean => planFor(context)?.summaryChars === undefined,
  didOverflow: (args: GuardArgs): boolean => overflowOf(args) !== undefined,
  didOverflowAndCanShorten,
  wasSummaryTooLarge: (args: GuardArgs): boolean =>
    overflowOf(args) !== undefined && summaryWindowOf(args.context) > LEAST_WINDOW_TOKENS,
  fitsWithoutSummary,
};
