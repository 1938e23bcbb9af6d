import { anAnswer, approvalOf, editsSignOff, expiryOf, isGranted, type PendingRequest } from '../domain/pending.js';
import { type Call, firstAt, isAnyIn, isQueueDue, someCall } from '../machines/calls/stages.js';
import type { LoopContext } from '../machines/context.js';
import { policyIn } from '../machines/scope.js';
import { callToVet } from './calls.js';
import type { GuardArgs } from './guard-args.js';

export function openRequests({ calls, signOff }: Pick<LoopContext, 'calls' | 'signOff'>): PendingRequest[] {
  if (signOff) return [signOff];
  return calls.filter((call) => call.stage === 'suspended' || call.member).flatMap(requestsOf);
}

/** A member's requests stay open while it works on the answers to others. */
export function requestsOf(call: Call): PendingRequest[] {
  return call.stage === 'suspended' && !isMembersRequest(call, call.request.id)
    ? [call.request]
    : (call.member?.requests ?? []);
}

export function isMembersRequest({ member }: Call, id: string): boolean {
  return member?.requests.some((request) => request.id === id) ?? false;
}

/** The call that waits for this request's answer. */
export function callAsking({ calls }: LoopContext, id: string): Call | undefined {
  return calls.find((call) => (call.stage === 'suspended' && call.request.id === id) || isMembersRequest(call, id));
}

export function isOpenRequest(context: LoopContext, id: string): boolean {
  return context.signOff?.id === id || callAsking(context, id) !== undefined;
}

function answersOpenRequest({ context, event }: GuardArgs): boolean {
  if (event.type !== 'answer') return false;
  try {
    anAnswer(event.answer, 'answer');
    JSON.stringify(event.answer);
  } catch {
    return false;
  }
  return isOpenRequest(context, event.answer.id) && !(context.signOff && editsSignOff(context.signOff, event.answer));
}

/** The time at which the first request expires; Infinity if none does. */
export function nextExpiry(context: LoopContext): number {
  return openRequests(context).reduce((first, request) => Math.min(first, expiryOf(request)), Infinity);
}

/** A sign-off is open, or some call has a request and every other has a result or a request, or is queued behind one. */
export function isOnlyWaiting({ calls, signOff }: LoopContext): boolean {
  if (signOff) return true;
  return (
    !someCall(calls, ({ stage }) => stage !== 'suspended' && stage !== 'settled' && stage !== 'queued') &&
    firstAt(calls, 'suspended') !== undefined &&
    !isQueueDue(calls)
  );
}

/** A call was deferred or its request has expired while other calls ran, and those have finished. */
function hasCallsToReopen({ context }: GuardArgs): boolean {
  if (isAnyIn('active', context.calls)) return false;
  return firstAt(context.calls, 'deferred') !== undefined || nextExpiry(context) <= policyIn(context).now();
}

function needsApproval({ context }: GuardArgs): boolean {
  const call = callToVet(context, 'valid');
  return Boolean(call?.needsApproval && !isGranted(call.grants, approvalOf(call.name, call.needsApproval)));
}

export const approvalsGuards = {
  needsApproval,
  hasCallsToReopen,
  answersOpenRequest,
  answersSignOff: (args: GuardArgs): boolean => args.context.signOff !== undefined && answersOpenRequest(args),
  awaitsSignOff: ({ context }: GuardArgs): boolean =>
    context.signOff !== undefined && expiryOf(context.signOff) > policyIn(context).now(),
  isOnlyWaiting: ({ context }: GuardArgs): boolean => isOnlyWaiting(context),
  isOpenRequest: ({ context, event }: GuardArgs): boolean =>
    event.type === 'waitForFailed' && isOpenRequest(context, event.id),
};
