import { type Answer, anAnswer, aRequest, type PendingRequest } from '../../domain/pending.js';
import { aCount, anObject, type Check, exactly, listOf, optional } from '../../internal/check.js';
import type { ContextPart } from '../context.js';
import type { SavedRun } from '../saving/to-checkpoint.js';

export interface TeamContext {
  /** Members that were started. */
  members: number;
  /** Their model calls. Each makes the lead write, which is how a member learns that its run was taken over. */
  memberTurns: number;
}

/** The agent that does a call's work: where it paused, what it still asks, and the answers that it has yet to get. */
export interface Member {
  checkpoint?: SavedRun;
  requests: PendingRequest[];
  answers: Answer[];
}

export const aMember: Check = exactly({
  checkpoint: optional(anObject),
  requests: listOf(aRequest),
  answers: listOf(anAnswer),
});

export const teamPart: ContextPart<TeamContext> = {
  fresh: () => ({ members: 0, memberTurns: 0 }),
  stored: { members: aCount, memberTurns: aCount },
};
