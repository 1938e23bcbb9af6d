import { type Answer, expiryOf, type Need, toRequest } from '../../domain/pending.js';
import { errorResult } from '../../domain/tool-result.js';
import { isCounted } from '../../guards/calls.js';
import { requestsOf } from '../../guards/requests.js';
import { defined, type Fields, toJson } from '../../internal/json.js';
import type { AssistantMessage } from '../../transcript/message.js';
import { type Call, callKeyOf, type LoopContext } from '../context.js';
import { replaceCall, settle } from './calls.js';
import { answerMember, wakeMember } from './members.js';
import { inSequence, UNCHANGED, type Update } from './update.js';

/** No budget is spent by asking, so a tool that ignores its answer would otherwise ask without end. */
const MAX_REQUESTS_PER_CALL = 100;

const EXPIRED = 'The call did not go ahead: its request expired before it was answered.';

export function suspend(context: LoopContext, call: Call, need: Need): Update {
  const { id, name, args, grants = [], member } = call;
  if (grants.length >= MAX_REQUESTS_PER_CALL) {
    return settle(context, call, errorResult(`${name} asked for an answer ${grants.length} times without finishing.`));
  }
  const request = toRequest(need, `${callKeyOf(context, call)}.${grants.length}`, { id, name, args });
  return {
    set: {
      calls: replaceCall(context, call, defined({ id, name, args, grants, member, stage: 'suspended', request })),
    },
  };
}

/** The call gives its place in the budget back, since it takes one when it is allowed again. */
export function suspendStartedCall(context: LoopContext, call: Call, need: Need): Update {
  const { set, emit } = suspend(context, call, need);
  return { set: { ...set, callsRun: context.callsRun - (isCounted(call) ? 0 : 1) }, emit };
}

export function recordAnswer(context: LoopContext, given: Answer, now: number): Update {
  const answer = toJson(given);
  const call = context.calls.find((each) => requestsOf(each).some(({ id }) => id === answer.id));
  if (call && isMembersRequest(call, answer.id)) return answerMember(context, call, answer, now);
  if (call?.stage !== 'suspended') return UNCHANGED;
  const { request, ...rest } = call;
  if (expiryOf(request) <= now) return settle(context, call, errorResult(EXPIRED));
  if (!answer.ok) {
    const why = answer.reason ? `: ${answer.reason}` : '.';
    return settle(context, call, errorResult(`The call did not go ahead: its request was refused${why}`));
  }
  const grants = [...(call.grants ?? []), { request, answer }];
  return { set: { calls: replaceCall(context, call, { ...rest, grants, stage: 'deferred' }) } };
}

export function expireRequests(context: LoopContext, now: number): Update {
  const steps = context.calls.flatMap((call) => {
    const expired =
      call.stage === 'suspended' ? requestsOf(call).find((request) => expiryOf(request) <= now) : undefined;
    if (!expired) return [];
    return (before: LoopContext) =>
      isMembersRequest(call, expired.id) ? wakeMember(before, call, now) : settle(before, call, errorResult(EXPIRED));
  });
  return inSequence(context, ...steps);
}

function isMembersRequest({ member }: Call, id: string): boolean {
  return member?.requests.some((request) => request.id === id) ?? false;
}

/** A deferred call is vetted from the start, since policy and schemas may have changed while it waited. */
export function reopenDeferred(context: LoopContext): Update {
  if (!context.calls.some(({ stage }) => stage === 'deferred')) return UNCHANGED;
  const calls = context.calls.map(
    (call, index): Call =>
      call.stage === 'deferred' ? { ...call, stage: 'new', args: modelsArgs(context, index) } : call,
  );
  return { set: { calls } };
}

/** A call's arguments as the model wrote them: a schema that transforms cannot be given its own output. */
export function modelsArgs({ messages }: Pick<LoopContext, 'messages'>, index: number): Fields {
  return JSON.parse((messages.at(-1) as AssistantMessage).tool_calls?.[index]?.function.arguments ?? '{}') as Fields;
}
