import { isTransientStatus, toFault } from '../internal/fault.js';
import { type Fields, isRecord } from '../internal/json.js';
import type { CallModelOutput } from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import type { MachineEvent } from '../machines/events.js';
import type { ModelReply } from '../transcript/reply.js';
import type { GuardArgs } from './guard-args.js';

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
function wasCutOffForGood({ cutOffs, bounds }: LoopContext, reply: ModelReply): boolean {
  return reply.finishReason === 'length' && (!hasToolCalls(reply) || cutOffs >= bounds.retries);
}

function hasRetriesLeft({ retries, bounds }: LoopContext): boolean {
  return retries < bounds.retries;
}

function isTransient(error: unknown): boolean {
  if (!isRecord(error) || error.hook !== undefined || (retryAfterMsOf(error) ?? 0) > MAX_RETRY_AFTER_MS) return false;
  return isRetryable(error);
}

export function isRetryable(error: Fields): boolean {
  return typeof error.retryable === 'boolean' ? error.retryable : isTransientStatus(toFault(error).status);
}

export function canRetry(context: LoopContext, error: unknown): boolean {
  return hasRetriesLeft(context) && isTransient(error);
}

export function retryAfterMsOf(error: unknown): number | undefined {
  const ms = isRecord(error) ? error.retryAfterMs : undefined;
  return typeof ms === 'number' && ms >= 0 ? ms : undefined;
}

export const modelGuards = {
  wasFiltered: ({ event }: GuardArgs): boolean => replyIn(event).finishReason === 'contentFilter',
  wasCutOffForGood: ({ context, event }: GuardArgs): boolean => wasCutOffForGood(context, replyIn(event)),
  hasToolCalls: ({ event }: GuardArgs): boolean => hasToolCalls(replyIn(event)),
  wroteCallAsText: ({ event }: GuardArgs): boolean => replyIn(event).isCallAsText === true,
  keepsWritingCallsAsText: ({ context, event }: GuardArgs): boolean =>
    replyIn(event).isCallAsText === true && context.callsAsText >= context.bounds.retries,
  isFinalReply: ({ event }: GuardArgs): boolean => hasText(replyIn(event)),
  isFinalReplyWithJobs: ({ context, event }: GuardArgs): boolean => context.jobs.length > 0 && hasText(replyIn(event)),
  hasRetriesLeft: ({ context }: GuardArgs): boolean => hasRetriesLeft(context),
  canRetry: ({ context, event }: GuardArgs): boolean =>
    event.type === 'xstate.error.actor.callModel' && canRetry(context, event.error),
};
