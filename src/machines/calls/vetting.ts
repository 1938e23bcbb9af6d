import { callToVet, denialOf } from '../../guards/calls.js';
import { deniedOutput } from '../../guards/guardrails.js';
import { defined } from '../../internal/json.js';
import { scrub } from '../../internal/secrets.js';
import type { JudgeCallInput, ValidateCallsInput } from '../actor-types.js';
import { expireRequests } from '../approvals/actions.js';
import { editOf, givenArgs, withEditJudged } from '../approvals/edits.js';
import type { LoopContext } from '../context.js';
import type { MachineEvent } from '../events.js';
import { policyIn } from '../scope.js';
import { whyNoMember } from '../team/actions.js';
import { apply, applyOn, inSequence, type LoopAction, together, UNCHANGED, type Update } from '../update.js';
import { turnOfCalls } from './context.js';
import { inexactNumberIn } from './inexact-numbers.js';
import { fail, withCall } from './settle.js';
import { allAt, type Call, type CallAt, firstAt, isCounted, moved } from './stages.js';

export function callsToValidate({ calls }: LoopContext): ValidateCallsInput {
  return allAt(calls, 'new').map(({ id, name, args, arguments: text, grants, hasNewEdit }) => {
    const shown = grants?.length && !hasNewEdit ? grants.map(({ request }) => request.call.args) : undefined;
    const inexact = inexactNumberIn(hasNewEdit ? JSON.stringify(args) : text);
    return defined({ id, name, args, problem: inexact && `The call was not run: ${inexact}`, shown });
  });
}

/** The call that is being vetted, and the next async guardrail to ask about it. */
export function callToJudge(context: LoopContext): JudgeCallInput {
  const { name, args, id, judged } = callToVet(context, 'valid') as CallAt<'valid'>;
  const next = policyIn(context).shape.guardrails.find(
    ({ index, isAsync }) => isAsync && index > (judged?.index ?? -1),
  );
  return { index: next?.index as number, call: { name, args, id, turn: turnOfCalls(context) } };
}

function recordJudgement(context: LoopContext, reason: string | undefined): Update {
  const call = callToVet(context, 'valid') as CallAt<'valid'>;
  return { set: withCall(context, { ...call, judged: defined({ index: callToJudge(context).index, reason }) }) };
}

/** A deferred call is vetted from the start, since policy and schemas may have changed while it waited. */
function reopenDeferred({ calls }: LoopContext): Update {
  if (!firstAt(calls, 'deferred')) return UNCHANGED;
  const reopened = (call: Call): Call => {
    if (call.stage !== 'deferred') return call;
    const edited = call.hasNewEdit && { hasNewEdit: true };
    return moved(call as CallAt<'deferred'>, { stage: 'new', args: givenArgs(call), ...edited });
  };
  return { set: { calls: calls.map(reopened) } };
}

function recordValidation({ calls }: LoopContext, event: MachineEvent): Update {
  const validations = event.type === 'xstate.done.actor.validateCalls' ? event.output : [];
  const byId = new Map(validations.map((validation) => [validation.id, validation]));
  const validated = (call: CallAt<'new'>): Call => {
    const validation = byId.get(call.id) ?? { id: call.id, problem: 'The arguments could not be validated.' };
    if (call.hasNewEdit) return withEditJudged(call, validation);
    if ('problem' in validation) return moved(call, { stage: 'invalid', problem: validation.problem });
    const { args, needsApproval, hasChanged } = validation;
    if (!hasChanged) return moved(call, { stage: 'valid', args, ...(needsApproval && { needsApproval }) });
    const voided = defined({ grants: [], edit: editOf(call) });
    return moved(call, { stage: 'valid', args, needsApproval: needsApproval || true, ...voided });
  };
  return { set: { calls: calls.map((call) => (call.stage === 'new' ? validated(call as CallAt<'new'>) : call)) } };
}

/** An action on the valid call that its guard has just judged. */
export function applyToVetted<Params extends object | undefined = undefined>(
  update: (context: LoopContext, call: CallAt<'valid'>, params: Params) => Update,
): LoopAction<Params> {
  return apply((context, _, params) => update(context, callToVet(context, 'valid') as CallAt<'valid'>, params));
}

function refuseSurplusCall(context: LoopContext, call: Call): Update {
  const why = `The call was not run: maxToolCalls (${context.bounds.maxToolCalls}) is spent.`;
  return together(fail(context, call, why), { set: { callsRefused: context.callsRefused + 1 } });
}

function denyCall(context: LoopContext, call: Call, { index, label }: { index: number; label: string }): Update {
  const reason = scrub(denialOf(context, index) as string, policyIn(context).secrets);
  const { set, emit } = fail(context, call, deniedOutput(reason));
  return { set, emit: [{ type: 'denial', id: call.id, name: call.name, guardrail: label, reason }, ...emit] };
}

function allowCall(context: LoopContext, call: CallAt<'valid'>): Update {
  // A deploy may have changed the tool while the call waited for an answer.
  if (call.interrupted && !policyIn(context).idempotentTools.includes(call.name)) {
    return fail(context, call, 'The call was not run again, because its tool is no longer idempotent.');
  }
  const callsRun = context.callsRun + Number(!isCounted(call));
  if (call.member || !policyIn(context).memberTools.includes(call.name)) {
    return { set: { callsRun, ...withCall(context, moved(call, { stage: 'allowed' })) } };
  }
  const why = whyNoMember(context);
  if (why) return fail(context, call, why);
  const allowed = moved(call, { stage: 'allowed', member: { requests: [], answers: [] } });
  return { set: { callsRun, members: context.members + 1, ...withCall(context, allowed) } };
}

export const vettingActions = {
  reopenCalls: apply((context, event) => {
    if (context.calls.every(({ stage }) => stage === 'new')) return UNCHANGED;
    // A timer may fire a little early.
    const now = Math.max(policyIn(context).now(), event.type === 'expiry' ? event.at : 0);
    return inSequence(context, [(before) => expireRequests(before, now), reopenDeferred]);
  }),
  recordValidation: apply(recordValidation),
  recordJudgement: applyOn('xstate.done.actor.judgeCall', (context, { output }) =>
    recordJudgement(context, output.reason),
  ),
  denyUnjudgedCall: apply((context) => recordJudgement(context, 'the guardrail could not be asked')),
  rejectCall: apply((context) => {
    const call = callToVet(context, 'invalid') as CallAt<'invalid'>;
    return fail(context, call, call.problem);
  }),
  deferCall: applyToVetted((context, call) => ({ set: withCall(context, moved(call, { stage: 'deferred' })) })),
  refuseSurplusCall: applyToVetted(refuseSurplusCall),
  denyCall: applyToVetted(denyCall),
  allowCall: applyToVetted(allowCall),
};
