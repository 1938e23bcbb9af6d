import { errorResult, type ToolResult } from '../../domain/tool-result.js';
import { isCounted } from '../../guards/calls.js';
import { deniedOutput } from '../../guards/guardrails.js';
import type { Validation } from '../actor-types.js';
import type { Call, LoopContext } from '../context.js';
import { replaceCall, settle } from './calls.js';
import type { Update } from './update.js';

export function recordValidation({ calls }: LoopContext, validations: Validation[] = []): Update {
  const byId = new Map(validations.map((validation) => [validation.id, validation]));
  const validated = calls.map((call): Call => {
    if (call.stage !== 'new') return call;
    const validation = byId.get(call.id) ?? { problem: 'The arguments could not be validated.' };
    if ('problem' in validation) return { ...call, stage: 'invalid', problem: validation.problem };
    return { ...call, ...validation, stage: 'valid' };
  });
  return { set: { calls: validated } };
}

export function rejectCall(context: LoopContext, call: Call): Update {
  return settle(context, call, errorResult(call.stage === 'invalid' ? call.problem : 'The call is invalid.'));
}

export function deferCall(context: LoopContext, call: Call): Update {
  return { set: { calls: replaceCall(context, call, { ...call, stage: 'deferred' }) } };
}

export function refuseSurplusCall(context: LoopContext, call: Call): Update {
  const output = `The call was not run: maxToolCalls (${context.bounds.maxToolCalls}) is spent.`;
  const { set, emit } = settle(context, call, errorResult(output));
  return { set: { ...set, callsRefused: context.callsRefused + 1 }, emit };
}

export function denyCall(context: LoopContext, call: Call, guardrail: string, reason: string): Update {
  const { set, emit } = settle(context, call, errorResult(deniedOutput(reason)));
  return { set, emit: [{ type: 'denial', id: call.id, name: call.name, guardrail, reason }, ...emit] };
}

export function allowCall(context: LoopContext, call: Call, isMemberTool: boolean): Update {
  const { callsRun, members, bounds } = context;
  const startsMember = isMemberTool && !call.member;
  if (startsMember && bounds.maxDepth <= 0) return settle(context, call, noMember('maxDepth allows no further level'));
  if (startsMember && members >= (bounds.maxChildren ?? Infinity)) {
    return settle(context, call, noMember(`maxChildren (${bounds.maxChildren}) is spent`));
  }
  const allowed: Call = { ...call, stage: 'allowed', ...(startsMember && { member: { requests: [], answers: [] } }) };
  return {
    set: {
      calls: replaceCall(context, call, allowed),
      callsRun: callsRun + Number(!isCounted(call)),
      members: members + Number(startsMember),
    },
  };
}

function noMember(why: string): ToolResult {
  return errorResult(`No agent was started: ${why}. Do the work yourself.`);
}
