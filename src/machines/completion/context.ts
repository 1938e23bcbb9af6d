import { aBoolean, aCount, anIntegerFrom, aString, exactly, optional } from '../../internal/check.js';
import type { Verdict } from '../../verifiers/verifier.js';
import type { ContextPart } from '../context.js';

export interface CompletionContext {
  /** The attempts that were begun. */
  attempts: number;
  /** The model has given a final reply, and has been told nothing since. */
  hasFinalReply: boolean;
  /** The latest verdict. */
  verdict?: Verdict & { attempt: number };
}

export const completionPart: ContextPart<CompletionContext> = {
  fresh: () => ({ attempts: 0, hasFinalReply: false }),
  stored: {
    attempts: anIntegerFrom(1),
    hasFinalReply: aBoolean,
    verdict: optional(exactly({ ok: aBoolean, attempt: aCount, reason: optional(aString) })),
  },
};
