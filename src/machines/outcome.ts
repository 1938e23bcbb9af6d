import type { AnyActor, AnyActorRef, AnyStateMachine } from 'xstate';
import type { IncompleteCause, Outcome, RunResult, Status, ToolCallRecord } from '../domain/outcome.js';
import { openRequests } from '../guards/requests.js';
import { defined } from '../internal/json.js';
import type { Call, LoopContext, Stop } from './context.js';
import type { EndingMeta } from './endings.js';
import type { PendingEvent } from './events.js';
import { checkpointOf } from './to-checkpoint.js';

type Pause = { cause: 'awaitingAnswer'; detail?: undefined };

const NO_REASON = 'no reason was given';

export function resultSoFar(context: LoopContext, status: Status = 'done'): RunResult {
  const { text, messages, turns, usage, model, stop } = context;
  const toolCalls = [...context.toolCalls, ...recordsOf(context.calls)];
  const limit = status === 'incomplete' ? (stop?.cause as IncompleteCause) : undefined;
  const pending = status === 'pending' ? openRequests(context)[0] : undefined;
  return defined({
    text,
    messages,
    toolCalls,
    toolCallCount: toolCalls.length,
    turns,
    usage,
    model,
    status,
    limit,
    pending,
  });
}

export function recordsOf(calls: Call[]): ToolCallRecord[] {
  return calls.flatMap((call) =>
    call.stage === 'settled' ? [{ name: call.name, args: call.args, ...call.result }] : [],
  );
}

/** The outcome of a run that has reached the state with this id: the state's `meta`, filled in from the context. */
export function outcomeAt(stateId: string, context: LoopContext, self: AnyActorRef, now: number): Outcome {
  // The snapshot cannot be asked, since it is made only after the state's actions and output.
  const meta = ((self as AnyActor).logic as AnyStateMachine).getStateNodeById(stateId).meta as EndingMeta;
  const { text, attempts, turns, runId } = context;
  const isPending = meta.status === 'pending';
  const stop: Stop | Pause | undefined = isPending ? { cause: 'awaitingAnswer' } : context.stop;
  return defined({
    text,
    status: meta.status,
    stoppedBy: stop && wordStop(meta, stop, context),
    cause: stop?.cause,
    attempts,
    turns,
    runId,
    result: resultSoFar(context, meta.status),
    error: stop && 'error' in stop ? stop.error : undefined,
    ...(isPending && { requests: openRequests(context), checkpoint: checkpointOf(context, now) }),
  }) as Outcome;
}

export function pendingEventOf(context: LoopContext, now: number): PendingEvent {
  return { type: 'loop.pending', requests: openRequests(context), checkpoint: checkpointOf(context, now) };
}

/** The id of the final state that an `xstate.done.state` event tells of. */
export function finalStateOf(event: { type: string }): string {
  return event.type.slice('xstate.done.state.'.length);
}

export function wordStop(meta: EndingMeta, stop: Stop | Pause, context: LoopContext): string {
  const { bounds, attempts, usage, verdict } = context;
  const values = {
    ...bounds,
    ...('error' in stop ? { message: stop.error.message, hook: stop.hook } : { detail: stop.detail ?? NO_REASON }),
    attempts,
    prompts: openRequests(context)
      .map(({ prompt }) => prompt)
      .join('; '),
    totalTokens: usage.totalTokens,
    failedAttempt: verdict?.attempt,
    reason: verdict?.reason || NO_REASON,
  };
  const stoppedBy = fill(meta.stoppedBy?.[stop.cause] ?? stop.cause, values);
  const hadFailed = verdict?.ok === false && stop.cause !== 'completion';
  return hadFailed && meta.afterFailedAttempt ? fill(meta.afterFailedAttempt, { ...values, stoppedBy }) : stoppedBy;
}

// One pass, so that braces in a reason or a message stay text.
function fill(template: string, values: Record<string, string | number | undefined>): string {
  return template.replace(/\{(\w+)\}/g, (placeholder, name: string) => String(values[name] ?? placeholder));
}
