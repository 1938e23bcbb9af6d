import { isTransientStatus, toFault } from '../internal/fault.js';
import { isRecord } from '../internal/json.js';
import type { LoopContext } from '../machines/context.js';
import type { ModelReply } from '../transcript/reply.js';

/** A server that asks for a longer wait is out of service, and the caller should hear of it now. */
const MAX_RETRY_AFTER_MS = 600_000;

export function hasToolCalls({ message }: ModelReply): boolean {
  return (message.tool_calls?.length ?? 0) > 0;
}

export function isAnswer({ message }: ModelReply): boolean {
  return typeof message.content === 'string' && message.content.trim() !== '';
}

export function wasFiltered({ finishReason }: ModelReply): boolean {
  return finishReason === 'contentFilter';
}

/** Calls that were cut off can be sent again in smaller pieces, a few times. An answer that was cut off cannot. */
export function wasCutOffForGood({ cutOffs, bounds }: LoopContext, reply: ModelReply): boolean {
  return reply.finishReason === 'length' && (!hasToolCalls(reply) || cutOffs >= bounds.retries);
}

export function hasRetriesLeft({ retries, bounds }: LoopContext): boolean {
  return retries < bounds.retries;
}

export function isTransient(error: unknown): boolean {
  if (!isRecord(error) || error.hook !== undefined || (retryAfterMsOf(error) ?? 0) > MAX_RETRY_AFTER_MS) return false;
  return typeof error.retryable === 'boolean' ? error.retryable : isTransientStatus(toFault(error).status);
}

export function retryAfterMsOf(error: unknown): number | undefined {
  const ms = isRecord(error) ? error.retryAfterMs : undefined;
  return typeof ms === 'number' && ms >= 0 ? ms : undefined;
}
