import type { PendingRequest } from '../domain/pending.js';
import { hasFault, hasPassed } from '../guards/completion.js';
import { isOnlyWaiting } from '../guards/requests.js';
import { defined } from '../internal/json.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type {
  CallModelInput,
  JournalCommand,
  RunMemberInput,
  RunToolInput,
  ValidateCallsInput,
} from './actor-types.js';
import { type Call, callKeyOf, type LoopContext, type Member, turnOfCalls } from './context.js';
import type { Policy } from './policy.js';
import { checkpointOf } from './to-checkpoint.js';

export function modelRequest(context: LoopContext, { tools }: Policy): CallModelInput {
  const { messages, model, turns, stream, failedCallIds } = context;
  return { messages, tools, model, turn: turns, stream, failedCallIds };
}

export function newCalls({ calls }: LoopContext): ValidateCallsInput {
  return calls.filter((call) => call.stage === 'new').map(({ id, name, args }) => ({ id, name, args }));
}

export function toolRequest(context: LoopContext, call: Call): RunToolInput {
  const { name, args, id, grants } = call;
  return defined({ name, args, id, turn: turnOfCalls(context), callKey: callKeyOf(context, call), grants });
}

export function saveCommand(context: LoopContext, now: number): JournalCommand {
  return { type: 'save', checkpoint: checkpointOf(context, now), status: statusOf(context) };
}

function statusOf(context: LoopContext): JournalCommand['status'] {
  if (context.stop) return hasFault(context) ? 'error' : 'incomplete';
  if (hasPassed(context)) return 'done';
  return isOnlyWaiting(context) ? 'pending' : 'running';
}

export function storedSoFar({ context: { seq } }: { context: LoopContext }): { seq: number } {
  return { seq };
}

/** The answers that a member is to get came in time, however long it has since had to wait for its turn. */
export function memberRequest(context: LoopContext, call: Call, member: Member): RunMemberInput {
  const answered = new Set(member.answers.map(({ id }) => id));
  return { ...toolRequest(context, call), member: withoutExpiry(member, answered) };
}

function withoutExpiry(member: Member, ids: Set<string>): Member {
  const lasting = (request: PendingRequest): PendingRequest =>
    ids.has(request.id) ? defined({ ...request, expiresAt: undefined }) : request;
  const calls = member.checkpoint?.calls.map((call) => ({
    ...call,
    ...(call.progress === 'suspended' && { request: lasting(call.request) }),
    ...(call.member && { member: withoutExpiry(call.member, ids) }),
  }));
  return {
    ...member,
    requests: member.requests.map(lasting),
    ...(calls && { checkpoint: { ...(member.checkpoint as Checkpoint), calls } }),
  };
}
