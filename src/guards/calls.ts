import { type Fields, fieldsOf } from '../internal/json.js';
import { turnOfCalls } from '../machines/calls/context.js';
import { type CallAt, firstAt, isAnyIn, isCounted, someCall } from '../machines/calls/stages.js';
import type { LoopContext } from '../machines/context.js';
import { argsOf, runIn, scopeOf } from '../machines/scope.js';
import { isOutOfTime } from './budgets.js';
import type { GuardArgs } from './guard-args.js';
import { denialBy, type Guardrail } from './guardrails.js';

/** The first call that `vetting` has yet to judge, if it is at this stage. Calls are validated together. */
export function callToVet<At extends 'valid' | 'invalid'>({ calls }: LoopContext, stage: At): CallAt<At> | undefined {
  const call = calls.find((each) => each.stage === 'new' || each.stage === 'valid' || each.stage === 'invalid');
  if (call?.stage !== stage) return undefined;
  // A call can be invalid from the start, and then waits for the others.
  return stage === 'invalid' && firstAt(calls, 'new') ? undefined : (call as CallAt<At>);
}

/** The reason why a guardrail denies the call that is being vetted, if it does. */
export function denialOf(context: LoopContext, index: number): string | undefined {
  const call = callToVet(context, 'valid');
  if (!call || index < (call.judged?.index ?? 0)) return undefined;
  if (index === call.judged?.index) return call.judged.reason;
  const scope = scopeOf(context);
  // The call is a new object each time that it is vetted.
  const known = scope.denials.get(call) ?? new Map<number, string | undefined>();
  if (!known.has(index)) {
    const seen = { name: call.name, args: argsOf(scope, call.args), id: call.id, turn: turnOfCalls(context) };
    scope.denials.set(
      call,
      known.set(index, denialBy(scope.policy.guardrails[index] as Guardrail, index, seen, runIn(context))),
    );
  }
  return known.get(index);
}

function isOverBudget(context: LoopContext): boolean {
  const call = context.callsRun >= (context.bounds.maxToolCalls ?? Infinity) ? callToVet(context, 'valid') : undefined;
  return call !== undefined && !isCounted(call);
}

function toolOutputIn({ event }: GuardArgs): Fields {
  return fieldsOf('output' in event && event.output);
}

/** A provided actor's result may have further fields, which do not make it a suspension. */
function didSuspend(args: GuardArgs): boolean {
  const given = toolOutputIn(args);
  return !('output' in given) && (given.pending !== undefined || given.paused !== undefined);
}

export const callsGuards = {
  hasOpenCalls: ({ context }: GuardArgs): boolean => context.calls.length > 0,

  isInvalid: ({ context }: GuardArgs): boolean => callToVet(context, 'invalid') !== undefined,
  // An allowed call holds its place in the budget, but gives it back if a hook answers for it or it suspends.
  mayFitLater: ({ context }: GuardArgs): boolean => isOverBudget(context) && isAnyIn('active', context.calls),
  isOverBudget: ({ context }: GuardArgs): boolean => isOverBudget(context),
  awaitsVerdictOf({ context }: GuardArgs, { index }: { index: number; label: string }): boolean {
    const call = callToVet(context, 'valid');
    return call !== undefined && index > (call.judged?.index ?? -1);
  },
  isDeniedBy: ({ context }: GuardArgs, { index }: { index: number; label: string }): boolean =>
    denialOf(context, index) !== undefined,
  isPermitted: ({ context }: GuardArgs): boolean => callToVet(context, 'valid') !== undefined,
  areAllVetted: ({ context }: GuardArgs): boolean => !isAnyIn('vetting', context.calls),

  canStartTools: ({ context }: GuardArgs): boolean =>
    firstAt(context.calls, 'claimed') !== undefined && !isOutOfTime(context),
  haveAllSettled: ({ context }: GuardArgs): boolean => !someCall(context.calls, ({ stage }) => stage !== 'settled'),
  didHookFail: (args: GuardArgs): boolean => toolOutputIn(args).fault !== undefined,
  didSuspend,
};
