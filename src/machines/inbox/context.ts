import { aBoolean, anything, exactly, listOf, optional, someText } from '../../internal/check.js';
import { aPrompt, type Prompt } from '../../transcript/prompt.js';
import type { ContextPart } from '../context.js';

/** What a person has sent. */
export interface Letter {
  prompt: Prompt;
  /** The sender's name for it, which the log keeps. */
  id?: string;
  /** It has passed the input guardrails, or there are none. */
  isScreened: boolean;
}

export interface InboxContext {
  /** Messages that the model has yet to read, oldest first. */
  inbox: Letter[];
}

export interface SavedInbox extends InboxContext {
  /** A message was left out, because it had not passed the input guardrails and so may not be stored. */
  hasUnscreened?: true;
}

const LOST = 'its process stopped before the input guardrails had judged it, so it was not kept; send it again';

export const inboxPart: ContextPart<InboxContext, SavedInbox> = {
  fresh: () => ({ inbox: [] }),
  stored: {
    inbox: optional(listOf(exactly({ prompt: aPrompt, id: optional(someText), isScreened: aBoolean }))),
    hasUnscreened: anything,
  },
  save: ({ inbox }) =>
    inbox.every(({ isScreened }) => isScreened)
      ? {}
      : { inbox: inbox.filter(({ isScreened }) => isScreened), hasUnscreened: true },
  // The message may have said to stop, so the run must not go on as if there had been none.
  restore: ({ hasUnscreened }) => (hasUnscreened ? { stop: { cause: 'inputDenied', detail: LOST } } : {}),
};
