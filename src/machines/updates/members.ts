import { type Answer, expiryOf, type PendingRequest } from '../../domain/pending.js';
import { addUsage, type Usage } from '../../transcript/reply.js';
import type { PausedMember } from '../actor-types.js';
import type { Call, LoopContext, Member } from '../context.js';
import { replaceCall } from './calls.js';
import type { Update } from './update.js';

export function recordMemberUsage({ usage, turns }: LoopContext, spent: Usage, agent: string): Update {
  const total = addUsage(usage, spent);
  return { set: { usage: total }, emit: [{ type: 'usage', usage: spent, total, turn: turns - 1, agent }] };
}

/** A member's requests become its parent's. If some were answered while it worked, it goes straight on. */
export function suspendMember(context: LoopContext, call: Call, { checkpoint, requests }: PausedMember): Update {
  const answers = (call.member?.answers ?? []).filter(({ id }) => requests.some((request) => request.id === id));
  const open = requests.filter(({ id }) => !answers.some((answer) => answer.id === id));
  return withMember(context, call, { checkpoint, requests: open, answers }, answers.length === 0 ? open[0] : undefined);
}

/** A refusal goes down as well, since it is the member's model that must read it. */
export function answerMember(context: LoopContext, call: Call, answer: Answer, now: number): Update {
  const member = call.member as Member;
  const isLate = member.requests.some((request) => request.id === answer.id && expiryOf(request) <= now);
  const changed = {
    ...member,
    requests: member.requests.filter(({ id }) => id !== answer.id),
    answers: isLate ? member.answers : [...member.answers, answer],
  };
  if (call.stage === 'suspended') return withMember(context, call, changed);
  return { set: { calls: replaceCall(context, call, { ...call, member: changed }) } };
}

/** The member itself gives an expired request its result, when it is resumed. */
export function wakeMember(context: LoopContext, call: Call, now: number): Update {
  const member = call.member as Member;
  return withMember(context, call, {
    ...member,
    requests: member.requests.filter((request) => expiryOf(request) > now),
  });
}

function withMember(context: LoopContext, call: Call, member: Member, request?: PendingRequest): Update {
  const { id, name, args, grants = [] } = call;
  const stage = request ? ({ stage: 'suspended', request } as const) : ({ stage: 'deferred' } as const);
  return { set: { calls: replaceCall(context, call, { id, name, args, grants, member, ...stage }) } };
}
