import { someText } from '../internal/check.js';
import type { Call } from '../machines/calls/stages.js';
import { policyIn } from '../machines/scope.js';
import { checkPrompt } from '../machines/starting/input.js';
import type { GuardArgs } from './guard-args.js';
import { hasText, replyIn } from './model.js';
import { hasEnded } from './stopping.js';

export function isUnstarted({ stage }: Call): boolean {
  return stage !== 'started' && stage !== 'settled';
}

function takesMessage({ context, event }: GuardArgs): boolean {
  if (event.type !== 'message' || context.attempts === 0 || hasEnded(context)) return false;
  try {
    checkPrompt(event.prompt, policyIn(context));
    if (event.id !== undefined) someText(event.id, 'id');
    return true;
  } catch {
    return false;
  }
}

export const inboxGuards = {
  takesMessage,
  hasUnscreenedMessage: ({ context }: GuardArgs): boolean => context.inbox[0]?.isScreened === false,
  hasUnreadMessage: ({ context }: GuardArgs): boolean => context.inbox.length > 0,
  isFinalReplyWithUnreadMessage: ({ context, event }: GuardArgs): boolean =>
    context.inbox.length > 0 && hasText(replyIn(event)),
  areCallsOvertaken: ({ context }: GuardArgs): boolean => context.inbox.length > 0 && context.calls.some(isUnstarted),
  wasInputDenied: ({ event }: GuardArgs): boolean =>
    event.type === 'xstate.done.actor.screenPrompt' && event.output.reason !== undefined,
};
