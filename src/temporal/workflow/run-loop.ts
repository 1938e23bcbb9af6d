import {
  ApplicationFailure,
  CancellationScope,
  defineQuery,
  defineSignal,
  defineUpdate,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Actor } from 'xstate';
import type { Outcome } from '../../domain/outcome.js';
import { type Answer, anAnswer } from '../../domain/pending.js';
import { openRequests } from '../../guards/approvals.js';
import { aDuration, anything, shape, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import { excerpt } from '../../internal/text.js';
import type { LoopContext } from '../../machines/context.js';
import { createLoopChart, type LoopChart } from '../../machines/loop.js';
import { policyOf } from '../../machines/policy.js';
import { RUN_FIELDS } from '../../machines/starting/input.js';
import { statePath } from '../../machines/state-path.js';
import { startRun } from '../../runtime/start-run.js';
import { NO_USAGE } from '../../transcript/reply.js';
import {
  ANSWER,
  type BriefState,
  type Description,
  INLINE_CHARS,
  type LoopWorkflowInput,
  type LoopWorkflowResult,
  type LoopWorkflowState,
  OUTCOME_KEY,
  REQUEST_KEY,
  SLICE_CHARS,
  STATE,
  TRANSCRIPT_KEY,
} from '../contract.js';
import { partOf, rethrowCause, workflowActors } from './actors.js';
import { stepRunner } from './steps.js';

const anInput = shape({ ...RUN_FIELDS, agent: someText, prompt: anything, heartbeatTimeoutMs: aDuration }, ['agent']);

/** Each execution of a workflow has its own copy of this module. */
let loopsBegun = 0;

/**
 * One run as a whole workflow. Export it from your workflows file.
 *
 * @example
 * export { loopWorkflow } from 'loopchart/temporal/workflow';
 */
export async function loopWorkflow(input: LoopWorkflowInput): Promise<LoopWorkflowResult> {
  const { status, cause, stoppedBy, text, attempts, turns, runId } = await runLoop(input);
  const short = (long: string): string => excerpt(long, INLINE_CHARS);
  return defined({
    status,
    cause,
    stoppedBy: stoppedBy && short(stoppedBy),
    text: short(text),
    attempts,
    turns,
    runId,
  });
}

/**
 * Runs the loop's machine inside a workflow of your own, one run at a time. Cancelling the workflow ends the run as
 * `cancelled`, and this still resolves.
 *
 * @example
 * const outcome = await runLoop({ agent: 'deployer', prompt });
 */
export async function runLoop(input: LoopWorkflowInput): Promise<Outcome> {
  const outer = CancellationScope.current();
  try {
    // Shielded, so that a cancel reaches the chart as an event, and not its timers and activities as failures.
    return await CancellationScope.nonCancellable(() => run(input, outer));
  } catch (error) {
    // Any other throw would have Temporal retry the workflow's task for ever.
    throw ApplicationFailure.nonRetryable(messageOf(error), 'LoopchartError');
  }
}

async function run(input: LoopWorkflowInput, outer: CancellationScope): Promise<Outcome> {
  anInput(input, 'input');
  const { agent, heartbeatTimeoutMs = 10_000, ...fields } = input;
  let actor: Actor<LoopChart> | undefined;
  const context = (): LoopContext => actor?.getSnapshot().context as LoopContext;
  const runStep = stepRunner(agent, heartbeatTimeoutMs, (key) => actor && JSON.stringify(heldBy(actor, key)));
  listen(() => actor);

  const loop = loopsBegun++;
  // Unlike the workflow's id, an execution's is never used again, and call keys are made from it.
  const ownRunId = workflowInfo().runId + (loop > 0 ? `-${loop}` : '');
  const description = await runStep<Description>('describe', { ...fields, ownRunId }).catch(rethrowCause);
  const { actors, guardrails } = workflowActors(runStep, description, loop, context);
  const { systemPrompt, model, bounds, idempotentTools } = description;
  const policy = policyOf(
    { agent, guardrails: [{ index: 0, label: "the worker's guardrails" }] },
    { systemPrompt, model, bounds, idempotentTools, guardrails },
  );
  // A run from an older history keeps the id that it had, and so its call keys.
  const runId = fields.runId ?? description.ownRunId ?? workflowInfo().firstExecutionRunId;
  const { ending, send } = startRun(
    createLoopChart(policy.shape, actors, { policy }),
    { ...fields, runId },
    { rests: true, watch: (started) => (actor = started) },
  );
  outer.cancelRequested.catch(() => send({ type: 'cancel' }));
  return (await ending).outcome;
}

/** What a client or an activity may read of a run. */
function heldBy(actor: Actor<LoopChart>, key: string): unknown {
  const { output, context } = actor.getSnapshot();
  if (key === OUTCOME_KEY) return output;
  if (!key.startsWith(TRANSCRIPT_KEY)) return openRequests(context).find(({ id }) => REQUEST_KEY + id === key);
  return partOf(context.messages.slice(0, Number(key.slice(TRANSCRIPT_KEY.length))), context.failedCallIds);
}

function listen(current: () => Actor<LoopChart> | undefined): void {
  const send = (answer: Answer): Promise<void> =>
    CancellationScope.nonCancellable(async () => current()?.send({ type: 'answer', answer }));
  setHandler(defineSignal<[Answer]>(ANSWER), send);
  setHandler(defineUpdate<void, [Answer]>(ANSWER), send, {
    validator(answer) {
      anAnswer(answer, 'answer');
      if (current()?.getSnapshot().can({ type: 'answer', answer })) return;
      throw new Error(`The request "${answer.id}" is unknown or already answered.`);
    },
  });
  setHandler(defineQuery<BriefState, [boolean?]>(STATE), (isBrief) => {
    const state = stateNow(current());
    if (!isBrief || JSON.stringify(state.requests).length <= SLICE_CHARS) return state;
    return { ...state, requests: [], requestKeys: state.requests.map(({ id }) => REQUEST_KEY + id) };
  });
}

function stateNow(actor: Actor<LoopChart> | undefined): LoopWorkflowState {
  if (!actor) return { state: 'idle', turns: 0, attempts: 0, usage: NO_USAGE, requests: [] };
  const { value, context } = actor.getSnapshot();
  const { turns, attempts, usage } = context;
  return { state: statePath(value), turns, attempts, usage, requests: openRequests(context) };
}
