import { errorResult, type ToolResult } from '../../domain/tool-result.js';
import { resultEntry } from '../../transcript/log.js';
import { editInWords } from '../approvals/edits.js';
import type { LoopContext } from '../context.js';
import { policyIn } from '../scope.js';
import type { Update } from '../update.js';
import { type Call, isCounted } from './stages.js';

const EARLIER_WORK = 'Before it paused, the agent of this call had done part of its work, which may have had effects.';

export function withCall({ calls }: LoopContext, call: Call): Pick<LoopContext, 'calls'> {
  // `with` is forty times slower on a list that `map` made.
  const changed = calls.slice();
  changed[call.index] = call;
  return { calls: changed };
}

/** Gives a call its one result. */
export function settle(
  context: LoopContext,
  call: Call,
  given: ToolResult,
  ran = call.stage === 'started',
): Required<Update> {
  const { id, name, index, args } = call;
  const earlier = ran ? '' : earlierEffectOf(call);
  const output = given.output.toWellFormed() + editInWords(call) + (earlier && `\n${earlier}`);
  // Rules hear of the earlier start, and must not take a hook's result for its success.
  const { parts, ...result } = { ...given, output, isError: given.isError || earlier !== '' };
  const ms = call.stage === 'started' ? Math.max(0, policyIn(context).now() - call.startedAt) : 0;
  const { calls } = withCall(context, { id, name, index, arguments: call.arguments, args, stage: 'settled', result });
  const everRan = ran || earlier !== '';
  const log = context.log.concat([resultEntry(call, { parts, ...result }, everRan)]);
  // A member that never started gives its place in `maxChildren` back.
  const set = call.member && !everRan ? { calls, log, members: context.members - 1 } : { calls, log };
  return { set, emit: [{ type: 'toolResult', id, name, ms, ...result, ...(parts && { parts }) }] };
}

export function fail(context: LoopContext, call: Call, why: string): Required<Update> {
  return settle(context, call, errorResult(why));
}

/** What the model must be told of a call that ends without running, though it had run before. */
function earlierEffectOf(call: Call): string {
  if (call.interrupted)
    return `An earlier start of this call was interrupted ${call.interrupted}, and its effect is unknown.`;
  return isCounted(call) ? EARLIER_WORK : '';
}
