import { hasEnded } from '../../guards/stopping.js';
import { aCount } from '../../internal/check.js';
import type { ContextPart } from '../context.js';

export interface SavingContext {
  /** Entries that the store holds. */
  seq: number;
  /** Counts the changes to the context. */
  revision: number;
  /** The latest revision that the store has. */
  savedRevision: number;
  /** The run had ended before it was restored, so this actor only reads it out. */
  hadEnded: boolean;
}

export const savingPart: ContextPart<SavingContext> = {
  fresh: () => ({ seq: 0, revision: 0, savedRevision: 0, hadEnded: false }),
  stored: { seq: aCount },
  restore: (_, context) => ({ hadEnded: hasEnded(context) }),
};
