import { aGrant, aRequest, type Grant, type PendingRequest } from '../../domain/pending.js';
import { aBoolean, aCount, anIntegerFrom, anything, aString, exactly, listOf, optional } from '../../internal/check.js';
import type { Verdict } from '../../verifiers/verifier.js';
import type { ContextPart } from '../context.js';

export interface CompletionContext {
  /** The attempts that were begun. */
  attempts: number;
  /** The latest verdict. */
  verdict?: Verdict & { attempt: number };

  /** The model has given a final reply, and has been told nothing since. The fields below are of that reply. */
  hasFinalReply: boolean;
  /** The JSON image of what `spec.output` made of it. */
  output?: { value: unknown };
  /** Why it fails, whatever the verifier would say. */
  objection?: string;
  /** The verifier's open request, and those that were granted. */
  signOff?: PendingRequest;
  signOffs?: Grant[];
}

/** Whatever the model is told makes its final reply void, with all that was found of it. */
export const NO_FINAL_REPLY = {
  hasFinalReply: false,
  output: undefined,
  objection: undefined,
  signOff: undefined,
  signOffs: undefined,
} satisfies Partial<CompletionContext>;

export const completionPart: ContextPart<CompletionContext> = {
  fresh: () => ({ attempts: 0, ...NO_FINAL_REPLY }),
  stored: {
    attempts: anIntegerFrom(1),
    verdict: optional(exactly({ ok: aBoolean, attempt: aCount, reason: optional(aString) })),
    hasFinalReply: aBoolean,
    output: optional(exactly({ value: anything })),
    objection: optional(aString),
    signOff: optional(aRequest),
    signOffs: optional(listOf(aGrant)),
  },
};
