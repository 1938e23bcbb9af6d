import { type Answer, expiryOf } from '../../domain/pending.js';
import { defined } from '../../internal/json.js';
import { addUsage } from '../../transcript/reply.js';
import type { PausedMember } from '../actor-types.js';
import { withCall } from '../calls/settle.js';
import { type Call, type CallAt, moved } from '../calls/stages.js';
import type { LoopContext } from '../context.js';
import { applyOn, type Update } from '../update.js';
import type { Member } from './context.js';

export function whyNoMember({ members, bounds }: LoopContext): string | undefined {
  const refusal = (why: string): string => `No agent was started: ${why}. Do the work yourself.`;
  if (bounds.maxDepth <= 0) return refusal('maxDepth allows no further level');
  return members < (bounds.maxChildren ?? Infinity)
    ? undefined
    : refusal(`maxChildren (${bounds.maxChildren}) is spent`);
}

/** A member's requests become its lead's. If some were answered while it worked, it goes straight on. */
export function suspendMember(context: LoopContext, call: CallAt<'started'>, paused: PausedMember): Update {
  // A request whose edit was invalid is open again, though it has had its answer.
  const isDue = ({ id }: Answer): boolean =>
    !paused.taken.includes(id) && paused.requests.some((request) => request.id === id);
  const answers = (call.member?.answers ?? []).filter(isDue);
  const requests = paused.requests.filter(({ id }) => !answers.some((answer) => answer.id === id));
  const kept = { member: { checkpoint: paused.checkpoint, requests, answers }, grants: call.grants ?? [] };
  const request = answers.length === 0 ? requests[0] : undefined;
  const next = request
    ? moved(call, { stage: 'suspended', request, ...kept })
    : moved(call, { stage: 'deferred', ...kept });
  return { set: withCall(context, next) };
}

/** A refusal goes down as well, since it is the member's model that must read it. */
export function answerMember(context: LoopContext, call: Call, answer: Answer, now: number): Update {
  const { checkpoint, requests, answers } = call.member as Member;
  const isLate = requests.some((request) => request.id === answer.id && expiryOf(request) <= now);
  const member = {
    checkpoint,
    requests: requests.filter(({ id }) => id !== answer.id),
    answers: isLate ? answers : [...answers, answer],
  };
  const next = call.stage === 'suspended' ? moved(call, { stage: 'deferred', member }) : { ...call, member };
  return { set: withCall(context, next) };
}

/** The member itself gives an expired request its result, when it is resumed. */
export function wakeMember(context: LoopContext, call: CallAt<'suspended'>, now: number): Update {
  const member = call.member as Member;
  const requests = member.requests.filter((request) => expiryOf(request) > now);
  return { set: withCall(context, moved(call, { stage: 'deferred', member: { ...member, requests } })) };
}

export const teamActions = {
  recordMemberUsage: applyOn('memberSpent', (context, { usage, agent, model }) => {
    const total = addUsage(context.usage, usage);
    return {
      set: { usage: total, memberTurns: context.memberTurns + 1 },
      emit: [defined({ type: 'usage', usage, total, turn: context.turns - 1, agent, model } as const)],
    };
  }),
};
