import { type Call, isIn, isQueueDue } from '../machines/calls/stages.js';
import type { LoopContext } from '../machines/context.js';
import { policyIn } from '../machines/scope.js';
import { concerns, eventsOf, hears, INSTRUCTED, type RuleEvent } from '../rules/events.js';
import { callToVet } from './calls.js';
import { hadPassed, hasFinalReply } from './completion.js';
import type { GuardArgs } from './guard-args.js';

/** Entries that no rule hears are passed over together, before it gets dear to look through them at every turn. */
const MAX_UNREAD_ENTRIES = 32;

/** The events of the log's new entries that some rule needs. */
export function unreadEvents(context: LoopContext): RuleEvent[] {
  const { rules } = policyIn(context).shape;
  const isNeeded = ({ type }: RuleEvent): boolean => type === INSTRUCTED || rules.some((rule) => hears(rule, type));
  return context.log.slice(context.rules?.read).flatMap(eventsOf).filter(isNeeded);
}

function areRulesBehind({ context }: GuardArgs): boolean {
  const { rules, log } = context;
  return !rules || log.length - rules.read > MAX_UNREAD_ENTRIES || unreadEvents(context).length > 0;
}

function isRuled(context: LoopContext, { name }: Call): boolean {
  return policyIn(context).shape.rules.some((rule) => concerns(rule, name));
}

/** The calls with no result yet that share a rule with this one, and are earlier in the reply or already allowed. */
export function callsAhead(context: LoopContext, call: Call): Call[] {
  const rules = policyIn(context).shape.rules.filter((rule) => concerns(rule, call.name));
  return context.calls.filter(
    (other) =>
      (other.index < call.index ? !isIn('over', other) : isIn('active', other)) &&
      rules.some((rule) => concerns(rule, other.name)),
  );
}

function mustWaitItsTurn({ context }: GuardArgs): boolean {
  const call = callToVet(context, 'valid');
  if (!call) return false;
  return call.ruling?.verdict === 'wait' || callsAhead(context, call).some(({ stage }) => stage === 'queued');
}

function needsRuling({ context }: GuardArgs): boolean {
  const call = callToVet(context, 'valid');
  return call !== undefined && !call.ruling && isRuled(context, call);
}

function isDeniedByRule({ context }: GuardArgs, { label }: { label: string }): boolean {
  const ruling = callToVet(context, 'valid')?.ruling;
  return ruling?.verdict === 'deny' && ruling.rule === label;
}

/** The model has given a final reply, and that has opened no new phase. */
function isReadyToVerify({ context, event }: GuardArgs): boolean {
  const opensPhase = event.type === 'xstate.done.actor.consultRules' && event.output.instructions.length > 0;
  return hadPassed(context) || (hasFinalReply(context) && !opensPhase);
}

export const rulesGuards = {
  areRulesBehind,
  hasInstructions: ({ context }: GuardArgs): boolean => (context.rules?.instructions.length ?? 0) > 0,
  mustWaitItsTurn,
  isQueueDue: ({ context }: GuardArgs): boolean => isQueueDue(context.calls),
  needsRuling,
  isDeniedByRule,
  isReadyToVerify,
};
