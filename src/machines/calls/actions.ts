import { type ToolResult, toToolResult } from '../../domain/tool-result.js';
import { messageOf } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import { withResults } from '../../transcript/log.js';
import { aPrompt } from '../../transcript/prompt.js';
import type { FinishedCall, RunMemberOutput, RunToolInput } from '../actor-types.js';
import { suspend } from '../approvals/actions.js';
import type { LoopContext } from '../context.js';
import { keptForRetry } from '../resuming/context.js';
import { denialEvent } from '../rules/actions.js';
import { policyIn } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { suspendMember } from '../team/actions.js';
import { act, apply, applyOn, commit, forEach, inSequence, together, UNCHANGED, type Update } from '../update.js';
import { callKeyOf, turnOfCalls } from './context.js';
import { fail, settle } from './settle.js';
import { allAt, type Call, type CallAt, firstAt, isCounted, isIn, moved } from './stages.js';

const TOOL_DONE = 'xstate.done.actor.tool.*';

/** A tool's actor is named for its call's position, because an id from a model may hold any character. */
const actorIdOf = ({ index }: Call): string => `tool.${index}`;

function callOf({ calls }: LoopContext, { type }: { type: string }): CallAt<'started'> {
  return calls[Number(type.slice(type.lastIndexOf('.') + 1))] as CallAt<'started'>;
}

function toolInput(context: LoopContext, call: Call): RunToolInput {
  const { name, args, id, grants } = call;
  const standings = context.rules?.standings;
  return defined({ name, args, id, turn: turnOfCalls(context), callKey: callKeyOf(context, call), grants, standings });
}

/** Picks the allowed calls that there is room for. Only these are saved as started, so a crash spares the rest. */
function claimCalls({ calls, bounds }: LoopContext): Update {
  const first = firstAt(calls, 'allowed');
  if (!first) return UNCHANGED;
  const busy = calls.filter(({ stage }) => stage === 'claimed' || stage === 'started');
  let room = bounds.toolConcurrency - busy.length;
  let roomForMembers = (bounds.maxConcurrent ?? Infinity) - busy.filter(({ member }) => member).length;
  const claimed = calls.slice();
  for (const call of calls.slice(first.index)) {
    if (room <= 0) break;
    if (call.stage !== 'allowed' || (call.member && roomForMembers <= 0)) continue;
    if (call.member) roomForMembers -= 1;
    room -= 1;
    claimed[call.index] = moved(call as CallAt<'allowed'>, { stage: 'claimed' });
  }
  return { set: { calls: claimed } };
}

/** A provided actor may give anything that a tool may. */
function recordResult(context: LoopContext, call: Call, output: FinishedCall | undefined): Update {
  const given = toToolResult(
    output?.output === undefined
      ? output
      : { output: output.output, isError: output.isError === true, metadata: output.metadata, parts: output.parts },
  );
  const result = given.parts ? withValidParts(given) : given;
  const { set, emit } = settle(context, output?.args ? { ...call, args: output.args } : call, result, !output?.skipped);
  if (output?.denial) emit.unshift(denialEvent(call, output.denial));
  return { set: output?.skipped ? { callsRun: context.callsRun - 1, ...set } : set, emit };
}

/** A malformed part would fail every later model call, so it costs only itself. */
function withValidParts({ parts, ...result }: ToolResult): ToolResult {
  try {
    aPrompt(parts, 'parts');
    return { ...result, parts };
  } catch (error) {
    return { ...result, output: `${result.output}\n[The tool's images and files were left out: ${messageOf(error)}]` };
  }
}

function reportResults(context: LoopContext): Update {
  return context.calls.length > 0 ? { set: { calls: [], ...withResults(context, context.calls) } } : UNCHANGED;
}

/** A call without a result would make the next model call invalid. */
function closeOpenCalls(context: LoopContext): Update {
  const open = context.calls.filter((call) => !isIn('over', call));
  return inSequence(context, [
    (before) => forEach(before, open, (each, call) => fail(each, call, whyUnfinished(call))),
    reportResults,
    // A `retry` takes the open calls up again, so their members keep their places.
    () => ({ set: { signOff: undefined, members: context.members, ...keptForRetry(context) } }),
  ]);
}

function whyUnfinished(call: Call): string {
  if (call.stage === 'invalid') return call.problem;
  if (call.stage === 'started') return 'The call was interrupted when the run stopped, so its effect is unknown.';
  if (call.grants) return 'The call did not go ahead, because the run stopped while it was waiting.';
  return 'The call was not run, because the run stopped.';
}

export const callsActions = {
  claimCalls: apply(claimCalls),
  // `invoke` cannot fan out, so the tools are spawned, and must be stopped by name.
  startTools: act(({ context, enqueue }) => {
    const calls = [...context.calls];
    const startedAt = policyIn(context).now();
    for (const call of allAt(calls, 'claimed')) {
      calls[call.index] = moved(call, { stage: 'started', startedAt });
      const [id, input] = [actorIdOf(call), toolInput(context, call)];
      if (!call.member) enqueue.spawnChild('runTool', { id, input });
      else enqueue.spawnChild('runMember', { id, input: { ...input, member: call.member } });
    }
    commit(context, { set: { calls } }, enqueue);
  }),
  releaseTool: act(({ context, event, enqueue }) => {
    enqueue.stopChild(actorIdOf(callOf(context, event)));
    commit(context, claimCalls(context), enqueue);
  }),
  stopTools: act(({ context, enqueue }) => {
    for (const call of allAt(context.calls, 'started')) enqueue.stopChild(actorIdOf(call));
  }),
  recordResult: applyOn(TOOL_DONE, (context, event) =>
    recordResult(context, callOf(context, event), event.output as FinishedCall | undefined),
  ),
  recordToolFailure: applyOn('xstate.error.actor.tool.*', (context, event) => {
    const call = callOf(context, event);
    return fail(context, call, `${call.name} failed: ${messageOf(event.error)}`);
  }),
  suspendCall: applyOn(TOOL_DONE, (context, event) => {
    const [call, output] = [callOf(context, event), event.output as Exclude<RunMemberOutput, FinishedCall>];
    if ('paused' in output) return suspendMember(context, call, output.paused);
    const suspended = suspend(context, output.args ? { ...call, args: output.args } : call, output.pending);
    // The call gives its place in the budget back, since it takes one when it is allowed again.
    return together(suspended, { set: { callsRun: context.callsRun - Number(!isCounted(call)) } });
  }),
  stopOnHookFault: applyOn(TOOL_DONE, (_, { output }) => stopOnFault('hook', (output as FinishedCall).fault)),
  reportResults: apply(reportResults),
  closeOpenCalls: apply(closeOpenCalls),
};
