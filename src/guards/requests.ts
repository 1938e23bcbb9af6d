import { anAnswer, approvalOf, expiryOf, isGranted, type PendingRequest } from '../domain/pending.js';
import type { Call, LoopContext } from '../machines/context.js';
import { isActive } from './calls.js';

export function openRequests({ calls }: Pick<LoopContext, 'calls'>): PendingRequest[] {
  return calls.flatMap(requestsOf);
}

/** A member's requests stay open while it works on the answers to others. */
export function requestsOf(call: Call): PendingRequest[] {
  const members = call.member?.requests ?? [];
  const isOwn = call.stage === 'suspended' && !members.some(({ id }) => id === call.request.id);
  return isOwn ? [call.request] : members;
}

export function isOpenRequest(context: LoopContext, id: string): boolean {
  return openRequests(context).some((request) => request.id === id);
}

export function answersOpenRequest(context: LoopContext, answer: unknown): boolean {
  try {
    anAnswer(answer, 'answer');
    JSON.stringify(answer);
  } catch {
    return false;
  }
  return isOpenRequest(context, (answer as { id: string }).id);
}

export function needsApproval(call: Call | undefined): boolean {
  return call?.stage === 'valid' && call.needsApproval === true && !isGranted(call.grants, approvalOf(call.name));
}

/** The time at which the first request expires; Infinity if none does. */
export function nextExpiry(context: LoopContext): number {
  return Math.min(...openRequests(context).map(expiryOf));
}

/** Every call has a result or a request, and some have a request. */
export function isOnlyWaiting({ calls }: LoopContext): boolean {
  return (
    calls.some((call) => call.stage === 'suspended') &&
    calls.every((call) => call.stage === 'suspended' || call.stage === 'settled')
  );
}

/** A call was deferred or its request has expired while other calls ran, and those have finished. */
export function hasCallsToReopen(context: LoopContext, now: number): boolean {
  const { calls } = context;
  return !calls.some(isActive) && (calls.some((call) => call.stage === 'deferred') || nextExpiry(context) <= now);
}
