import type { AnyActorRef } from 'xstate';
import type { IncompleteCause, Outcome, RunResult, Status } from '../../domain/outcome.js';
import { openRequests } from '../../guards/approvals.js';
import { defined } from '../../internal/json.js';
import { allAt } from '../calls/stages.js';
import type { LoopContext } from '../context.js';
import { checkpointOf } from '../saving/to-checkpoint.js';
import { outputOf, scopeOf } from '../scope.js';
import { machineOf } from '../xstate-internals.js';
import type { Stop } from './context.js';
import type { EndingMeta } from './endings.js';

type Pause = { cause: 'awaitingAnswer'; detail?: undefined };

const NO_REASON = 'no reason was given';

export function resultSoFar(context: LoopContext, status: Status = 'done'): RunResult {
  const { text, messages, turns, usage, model, stop } = context;
  const settled = allAt(context.calls, 'settled').map(({ name, args, result }) => ({ name, args, ...result }));
  const toolCalls = context.toolCalls.concat(settled);
  const limit = status === 'incomplete' ? (stop?.cause as IncompleteCause) : undefined;
  const pending = status === 'pending' ? openRequests(context)[0] : undefined;
  return defined({
    text,
    messages,
    toolCalls,
    toolCallCount: toolCalls.length,
    turns,
    usage,
    model: context.answeredBy ?? model,
    status,
    limit,
    pending,
  });
}

/** The outcome of a run that has reached this state: the state's `meta`, filled in from the context. */
export function outcomeAt(state: string, context: LoopContext, self: AnyActorRef): Outcome {
  // The snapshot cannot be asked, since it is made only after the state's actions and output.
  const meta = machineOf(self)?.states[state]?.meta as EndingMeta;
  const { attempts, turns, runId } = context;
  const scope = scopeOf(context);
  const isDone = meta.status === 'done';
  const text = scope.policy.holdsText && !isDone ? '' : context.text;
  const output = isDone && context.output && { output: outputOf(scope, context.output.value) };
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
    result: { ...resultSoFar(context, meta.status), ...output },
    ...output,
    error: stop && 'error' in stop ? stop.error : undefined,
    ...(isPending && { requests: openRequests(context), checkpoint: checkpointOf(context) }),
  }) as Outcome;
}

/** The machine's output. Its event tells which final state was reached. */
export function finalOutcome(args: { context: LoopContext; event: { type: string }; self: AnyActorRef }): Outcome {
  return outcomeAt(args.event.type.slice('xstate.done.state.loop.'.length), args.context, args.self);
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
    cost: usage.cost ?? 0,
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
