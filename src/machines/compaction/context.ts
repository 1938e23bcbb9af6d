import { aBoolean, anAmount, exactly, listOf, optional, someText } from '../../internal/check.js';
import type { ContextPart } from '../context.js';

/** What a server has said of one model's window. A thread's next run starts with it. */
export interface Gauge {
  model: string;
  /** The window, as learnt from a refusal. */
  windowTokens?: number;
  /** The part of the window that a summary's call reckons with. It is less than 1 once such a call was refused. */
  summaryShare?: number;
  /** The latest model call: its size as we count, and its tokens as the server does. */
  measured?: { size: number; tokens: number };
}

export interface CompactionContext {
  gauges?: Gauge[];
  /** The latest summary failed, so the next waits until the view no longer fits at all. */
  hasSummaryFailed?: boolean;
}

export const compactionPart: ContextPart<CompactionContext> = {
  fresh: ({ policy, after }) => (policy.compaction && after?.gauges ? { gauges: after.gauges } : {}),
  stored: {
    gauges: optional(
      listOf(
        exactly({
          model: someText,
          windowTokens: optional(anAmount),
          summaryShare: optional(anAmount),
          measured: optional(exactly({ size: anAmount, tokens: anAmount })),
        }),
      ),
    ),
    hasSummaryFailed: optional(aBoolean),
  },
};
