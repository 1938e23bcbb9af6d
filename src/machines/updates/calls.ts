import { errorResult, type ToolResult, toToolResult } from '../../domain/tool-result.js';
import { isCounted } from '../../guards/calls.js';
import { messageOf } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import type { Message } from '../../transcript/message.js';
import type { FinishedCall } from '../actor-types.js';
import type { Call, LoopContext } from '../context.js';
import { recordsOf } from '../outcome.js';
import { inSequence, UNCHANGED, type Update } from './update.js';

const EARLIER_START = 'An earlier start of this call was interrupted by a crash, and its effect is unknown.';

const EARLIER_WORK = 'Before it paused, the agent of this call had done part of its work, which may have had effects.';

export function replaceCall({ calls }: LoopContext, call: Call, next: Call): Call[] {
  return calls.map((each) => (each.id === call.id ? next : each));
}

/** Picks the allowed calls that there is room for. Only these are saved as started, so a crash spares the rest. */
export function claimCalls({ calls, bounds }: LoopContext): Update {
  if (!calls.some(({ stage }) => stage === 'allowed')) return UNCHANGED;
  const busy = calls.filter(({ stage }) => stage === 'claimed' || stage === 'started');
  let room = bounds.toolConcurrency - busy.length;
  let roomForMembers = (bounds.maxConcurrent ?? Infinity) - busy.filter(({ member }) => member).length;
  const claimed = calls.map((call): Call => {
    if (call.stage !== 'allowed' || room <= 0 || (call.member && roomForMembers <= 0)) return call;
    if (call.member) roomForMembers -= 1;
    room -= 1;
    return { ...call, stage: 'claimed' };
  });
  return { set: { calls: claimed } };
}

export function markStarted(context: LoopContext, call: Call, now: number): Update {
  return { set: { calls: replaceCall(context, call, { ...call, stage: 'started', startedAt: now }) } };
}

/** Gives a call its one result. */
export function settle(context: LoopContext, call: Call, given: ToolResult, now = 0): Required<Update> {
  const { id, name, args } = call;
  const earlier = earlierEffectOf(call);
  // Half of a surrogate pair makes servers refuse the whole request.
  const result = { ...given, output: given.output.toWellFormed() + (earlier && `\n${earlier}`) };
  const ms = call.stage === 'started' ? Math.max(0, now - call.startedAt) : 0;
  return {
    set: { calls: replaceCall(context, call, { id, name, args, stage: 'settled', result }) },
    emit: [{ type: 'toolResult', id, name, ms, ...result }],
  };
}

/** What the model must be told of a call that ends without running, though it had run before. */
function earlierEffectOf(call: Call): string {
  if (call.stage === 'started') return '';
  if (call.wasInterrupted) return EARLIER_START;
  return isCounted(call) ? EARLIER_WORK : '';
}

export function recordResult(context: LoopContext, call: Call, output: FinishedCall, now: number): Update {
  const result = toToolResult(
    output?.output === undefined
      ? output
      : defined({ output: output.output, isError: output.isError === true, metadata: output.metadata }),
  );
  const { set, emit } = settle(context, { ...call, args: output?.args ?? call.args }, result, now);
  return { set: { callsRun: context.callsRun - (output?.skipped ? 1 : 0), ...set }, emit };
}

export function recordToolFailure(context: LoopContext, call: Call, error: unknown, now: number): Update {
  return settle(context, call, errorResult(`${call.name} failed: ${messageOf(error)}`), now);
}

/** Moves the results into the transcript, in call order, whatever order they arrived in. */
export function reportResults({ calls, messages, toolCalls, failedCallIds }: LoopContext): Update {
  const settled = calls.filter((call) => call.stage === 'settled');
  const results = settled.map(
    ({ id, result }): Message => ({ role: 'tool', tool_call_id: id, content: result.output }),
  );
  return {
    set: {
      calls: [],
      messages: messages.concat(results),
      toolCalls: toolCalls.concat(recordsOf(settled)),
      failedCallIds: [...failedCallIds, ...settled.filter(({ result }) => result.isError).map(({ id }) => id)],
    },
  };
}

/** A call without a result would make the next request invalid. */
export function answerOpenCalls(context: LoopContext, now: number): Update {
  const open = context.calls.filter((call) => call.stage !== 'settled');
  const answers = open.map(
    (call) => (before: LoopContext) => settle(before, call, errorResult(whyUnanswered(call)), now),
  );
  return inSequence(context, ...answers, reportResults);
}

function whyUnanswered(call: Call): string {
  if (call.stage === 'invalid') return call.problem;
  if (call.stage === 'started') return 'The call was interrupted when the run stopped, so its effect is unknown.';
  if (call.grants) return 'The call did not go ahead, because the run stopped while it was waiting.';
  return 'The call was not run, because the run stopped.';
}
