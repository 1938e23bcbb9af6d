import { assertEvent } from 'xstate';
import { type Answer, approvalOf, expiryOf, MAX_REQUESTS, type Need, toRequest } from '../../domain/pending.js';
import { callAsking, isMembersRequest, nextExpiry, openRequests, requestsOf } from '../../guards/approvals.js';
import { callToVet } from '../../guards/calls.js';
import { MAX_TIMER_MS } from '../../internal/check.js';
import { copy, toJson } from '../../internal/json.js';
import { withLazyFields } from '../../internal/lazy-fields.js';
import { scrub } from '../../internal/secrets.js';
import { callKeyOf } from '../calls/context.js';
import { fail, withCall } from '../calls/settle.js';
import { allAt, type Before, type CallAt, moved } from '../calls/stages.js';
import { answerSignOff, SIGN_OFF_EXPIRED } from '../completion/actions.js';
import type { LoopContext } from '../context.js';
import type { PendingEvent } from '../events.js';
import { checkpointOf } from '../saving/to-checkpoint.js';
import { policyIn, scopeOf } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { answerMember, wakeMember } from '../team/actions.js';
import { act, apply, applyOn, commit, type Enqueue, inSequence, UNCHANGED, type Update } from '../update.js';
import { parentOf } from '../xstate-internals.js';

const EXPIRED = 'The call did not go ahead: its request expired before it was answered.';

export function suspend(context: LoopContext, call: CallAt<Before<'suspended'>>, need: Need): Update {
  const { id, name, args, asked = 0, grants = [] } = call;
  if (asked >= MAX_REQUESTS) {
    return fail(context, call, `${name} asked for an answer ${asked} times without finishing.`);
  }
  const request = toRequest(need, `${callKeyOf(context, call)}.${asked}`, { id, name, args });
  return { set: withCall(context, moved(call, { stage: 'suspended', request, asked: asked + 1, grants })) };
}

export function recordAnswer(context: LoopContext, given: Answer, at = policyIn(context).now()): Update {
  const answer = toJson(scrub(given, policyIn(context).secrets));
  if (context.signOff?.id === answer.id) return answerSignOff(context, context.signOff, answer, at);
  const call = callAsking(context, answer.id);
  if (call && isMembersRequest(call, answer.id)) return answerMember(context, call, answer, at);
  if (call?.stage !== 'suspended') return UNCHANGED;
  const { request, grants = [] } = call;
  if (expiryOf(request) <= at) return fail(context, call, EXPIRED);
  if (!answer.ok) {
    const why = answer.reason ? `: ${answer.reason}` : '.';
    return fail(context, call, `The call did not go ahead: its request was refused${why}`);
  }
  const granted = { grants: [...grants, { request, answer }], ...(answer.args && { hasNewEdit: true }) };
  return { set: withCall(context, moved(call, { stage: 'deferred', ...granted })) };
}

export function expireRequests(context: LoopContext, now: number): Update {
  const steps = allAt(context.calls, 'suspended').flatMap((call) => {
    const expired = requestsOf(call).find((request) => expiryOf(request) <= now);
    if (!expired) return [];
    return (before: LoopContext) =>
      isMembersRequest(call, expired.id) ? wakeMember(before, call, now) : fail(before, call, EXPIRED);
  });
  return inSequence(context, steps);
}

function watchExpiry(context: LoopContext, enqueue: Enqueue): void {
  const [expiry, now] = [nextExpiry(context), policyIn(context).now()];
  if (expiry === Infinity) return;
  const at = Math.min(expiry, now + MAX_TIMER_MS);
  enqueue.raise({ type: 'expiry', at }, { id: 'expiry', delay: Math.max(0, at - now) });
}

export const approvalsActions = {
  askForApproval: apply((context) => {
    const call = callToVet(context, 'valid') as CallAt<'valid'>;
    return suspend(context, call, approvalOf(call.name, call.needsApproval));
  }),
  recordAnswer: act(({ context, event, enqueue }) => {
    assertEvent(event, 'answer');
    const { onAnswer } = scopeOf(context);
    if (onAnswer) enqueue(() => onAnswer(event.answer));
    commit(context, recordAnswer(context, event.answer), enqueue);
  }),
  announceRequests: act(({ context, self, enqueue }) => {
    // A run may pause at every turn, and to copy it each time would cost more than the turn.
    const announcement = (): PendingEvent =>
      withLazyFields({ type: 'loop.pending' } as const, {
        requests: () => copy(openRequests(context)),
        checkpoint: () => copy(checkpointOf(context)),
      });
    enqueue.emit(announcement());
    const parent = parentOf(self);
    if (parent) enqueue.sendTo(parent, announcement());
  }),
  watchExpiry: act(({ context, enqueue }) => watchExpiry(context, enqueue)),
  // An expiry that is further off than one timer can reach is raised early.
  expireSignOff: act(({ context, event, enqueue }) => {
    assertEvent(event, 'expiry');
    if (event.at < nextExpiry(context)) watchExpiry(context, enqueue);
    else enqueue.raise({ type: 'objection', reason: SIGN_OFF_EXPIRED });
  }),
  forgetExpiry: act(({ enqueue }) => enqueue.cancel('expiry')),
  stopOnWaitForFault: applyOn('waitForFailed', (_, { error }) => stopOnFault('hook', error)),
};
