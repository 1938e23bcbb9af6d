import { callToVet } from '../../guards/calls.js';
import { deniedOutput } from '../../guards/guardrails.js';
import { callsAhead, unreadEvents } from '../../guards/rules.js';
import { toFault } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import type { CallRuling, RuleDenial } from '../../rules/consult.js';
import type { RuledCall } from '../../rules/events.js';
import type { ConsultRulesInput, ConsultRulesOutput } from '../actor-types.js';
import { fail, withCall } from '../calls/settle.js';
import { type Call, type CallAt, moved } from '../calls/stages.js';
import { applyToVetted } from '../calls/vetting.js';
import type { LoopContext } from '../context.js';
import type { LoopEvent } from '../events.js';
import { tellModel } from '../model/actions.js';
import { stopOnFault } from '../stopping/actions.js';
import { apply, applyOn, applyOnError, forEach, together, type Update } from '../update.js';

const asRuled = ({ name, args }: Call): RuledCall => ({ name, args });

export function consultation(context: LoopContext): ConsultRulesInput {
  const call = callToVet(context, 'valid');
  return defined({
    read: context.log.length,
    standings: context.rules?.standings,
    events: unreadEvents(context),
    call: call && { beside: callsAhead(context, call).map(asRuled), ...asRuled(call) },
    isAnswered: context.hasFinalReply,
  });
}

function recordRuling(context: LoopContext, { changes, call, ...rules }: ConsultRulesOutput): Update {
  return {
    set: call ? { rules, calls: withRuling(context, call) } : { rules },
    emit: changes.map((change) => ({ type: 'rule', ...change })),
  };
}

/** An answer can bring an earlier call back ahead of one that has its ruling, which then no longer holds. */
function withRuling(context: LoopContext, ruling: CallRuling): Call[] {
  const judged = callToVet(context, 'valid');
  return context.calls.map((call) => {
    if (call === judged) return { ...judged, ruling };
    return call.stage === 'valid' && call.ruling ? defined({ ...call, ruling: undefined }) : call;
  });
}

/** Each note names its rule, so that the log tells which instructions have been given. */
function giveInstructions(context: LoopContext): Update {
  const rules = context.rules as Required<LoopContext>['rules'];
  const notes = forEach(context, rules.instructions, (before, { rule, text }) => ({
    set: tellModel(before, text, { rule }),
  }));
  const standings = rules.standings.map(({ state }) => ({ state, due: [] }));
  const read = context.log.length + rules.instructions.length;
  return together(notes, { set: { rules: { ...rules, standings, instructions: [], read } } });
}

function queueCall(context: LoopContext, call: CallAt<'valid'>): Update {
  // It waits for no later call, which might come to wait for it.
  const behind = callsAhead(context, call).flatMap(({ index }) => (index < call.index ? index : []));
  return { set: withCall(context, moved(call, { stage: 'queued', behind })) };
}

/** All of them, since those behind the first may be able to run beside it now. */
function reopenQueue({ calls }: LoopContext): Update {
  const reopened = (call: Call): Call => (call.stage === 'queued' ? moved(call, { stage: 'deferred' }) : call);
  return { set: { calls: calls.map(reopened) } };
}

export function denialEvent({ id, name }: Call, { rule, state, reason }: RuleDenial): LoopEvent {
  return { type: 'denial', id, name, guardrail: rule, rule, state, reason };
}

function denyByRule(context: LoopContext, call: CallAt<'valid'>): Update {
  const denial = call.ruling as RuleDenial;
  const { set, emit } = fail(context, call, deniedOutput(denial.reason));
  return { set, emit: [denialEvent(call, denial), ...emit] };
}

export const rulesActions = {
  recordRuling: applyOn('xstate.done.actor.consultRules', (context, { output }) => recordRuling(context, output)),
  giveInstructions: apply(giveInstructions),
  queueCall: applyToVetted(queueCall),
  reopenQueue: apply(reopenQueue),
  denyByRule: applyToVetted(denyByRule),
  // A rule that throws only denies, so this takes a host that could not reach the machines at all.
  stopOnRulesFault: applyOnError((_, error) => stopOnFault('hook', { hook: 'rules', ...toFault(error) })),
};
