import { isTransientStatus, toFault } from '../internal/fault.js';
import { fieldsOf } from '../internal/json.js';
import type { CallModelOutput } from '../machines/actor-types.js';
import type { MachineEvent } from '../machines/events.js';
import type { ModelReply } from '../transcript/reply.js';
import type { GuardArgs } from './guard-args.js';
import { errorIn, isHookFault } from './stopping.js';

/** A server that asks for a longer wait is out of service, and the caller should hear of it now. */
const MAX_RETRY_AFTER_MS = 600_000;

/** A provided actor's output that has no message is read as an empty reply. */
export function replyIn(event: MachineEvent): CallModelOutput {
  const reply = event.type === 'xstate.done.actor.callModel' ? event.output : undefined;
  return reply?.message ? reply : { ...reply, message: { role: 'assistant', content: null } };
}

export function hasToolCalls({ message }: ModelReply): boolean {
  return (message.tool_calls?.length ?? 0) > 0;
}

export function hasText({ message }: ModelReply): boolean {
  return typeof message.content === 'string' && message.content.trim() !== '';
}

/** Calls that were cut off can be sent again in smaller pieces, a few times. A text that was cut off cannot. */
function wasCutOffForGood({ context, event }: GuardArgs): boolean {
  const reply = replyIn(event);
  return reply.finishReason === 'length' && (!hasToolCalls(reply) || context.cutOffs >= context.bounds.retries);
}

function hasRetriesLeft({ context }: GuardArgs): boolean {
  return context.retries < context.bounds.retries;
}

export function isRetryable(error: unknown): boolean {
  const { retryable } = fieldsOf(error);
  return typeof retryable === 'boolean' ? retryable : isTransientStatus(toFault(error).status);
}

function canRetry(args: GuardArgs): boolean {
  const error = errorIn(args.event);
  if (isHookFault(error) || (retryAfterMsOf(error) ?? 0) > MAX_RETRY_AFTER_MS) return false;
  return hasRetriesLeft(args) && isRetryable(error);
}

export function retryAfterMsOf(error: unknown): number | undefined {
  const ms = fieldsOf(error).retryAfterMs;
  return typeof ms === 'number' && ms >= 0 ? ms : undefined;
}

export const modelGuards = {
  wasFiltered: ({ event }: GuardArgs): boolean => replyIn(event).finishReason === 'contentFilter',
  wasCutOffForGood,
  hasToolCalls: ({ event }: GuardArgs): boolean => hasToolCalls(replyIn(event)),
  wroteCallAsText: ({ event }: GuardArgs): boolean => replyIn(event).isCallAsText === true,
  keepsWritingCallsAsText: ({ context, event }: GuardArgs): boolean =>
    replyIn(event).isCallAsText === true && context.callsAsText >= context.bounds.retries,
  isFinalReply: ({ event }: GuardArgs): boolean => hasText(replyIn(event)),
  isFinalReplyWithJobs: ({ context, event }: GuardArgs): boolean => context.jobs.length > 0 && hasText(replyIn(event)),
  hasRetriesLeft,
  canRetry,
};
