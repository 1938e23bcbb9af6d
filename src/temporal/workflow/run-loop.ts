import { CancellationScope, continueAsNew, patched, workflowInfo } from '@temporalio/workflow';
import type { Outcome } from '../../domain/outcome.js';
import { openRequests } from '../../guards/approvals.js';
import { aDuration, anIntegerFrom, anObject, anything, type Check, shape, someText } from '../../internal/check.js';
import { defined } from '../../internal/json.js';
import { excerpt } from '../../internal/text.js';
import { RUN_FIELDS } from '../../machines/starting/input.js';
import type { RunHandle } from '../../runtime/start-run.js';
import { refuseNewer } from '../../stores/checkpoint.js';
import {
  CARRIED_KEY,
  type Carried,
  type Continuation,
  type Description,
  HISTORY_VERSION,
  INLINE_CHARS,
  LOG_KEY,
  type LoopWorkflowInput,
  type LoopWorkflowResult,
  ONE_LOOP,
  OUTCOME_KEY,
  REQUEST_KEY,
  type RunRecord,
} from '../contract.js';
import { listen, shielded, stateOfRun } from './handlers.js';
import { watchGrowth } from './history.js';
import { type Host, hostChart, type Start } from './host-chart.js';
import { rethrowCause, stepRunner } from './steps.js';

const noContext: Check = (_, path) => {
  throw new TypeError(
    `${path} would be stored in the workflow's history; give plain data as contextData, ` +
      "and build the context from it with the worker's contextFor.",
  );
};

const anInput = shape(
  {
    ...RUN_FIELDS,
    agent: someText,
    prompt: anything,
    heartbeatTimeoutMs: aDuration,
    maxHistoryEvents: anIntegerFrom(50),
    context: noContext,
    contextData: anything,
    continues: anObject,
  },
  ['agent'],
);

/** Each execution of a workflow has its own copy of this module. */
let loopsBegun = 0;
let loopsUnderWay = 0;

/** What an execution holds of its loop, for clients and activities to read. */
interface Holdings {
  handle?: RunHandle;
  /** What the next execution fetches. */
  carried?: Carried;
}

/**
 * One run as a whole workflow, which continues as new when its history grows long. Export it from your workflows file,
 * under this name.
 *
 * @example
 * export { loopWorkflow } from 'loopchart/temporal/workflow';
 */
export async function loopWorkflow(input: LoopWorkflowInput): Promise<LoopWorkflowResult> {
  // Called from another workflow, it would start that one again.
  const ended = await run(input, workflowInfo().workflowType === 'loopWorkflow' && loopsBegun === 0);
  if ('continues' in ended) return continueAsNew(ended);
  const { status, cause, stoppedBy, text, attempts, turns, runId } = ended;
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
export function runLoop(input: LoopWorkflowInput): Promise<Outcome> {
  return run(input, false) as Promise<Outcome>;
}

function run(input: LoopWorkflowInput & Partial<Continuation>, mayContinue: boolean): Promise<Outcome | Continuation> {
  const outer = CancellationScope.current();
  const isAlone = loopsUnderWay++ === 0;
  return shielded(async () => {
    // Its handlers would replace the other's, whose workers would then read this one's log. Older histories went on.
    if (!isAlone && patched(ONE_LOOP)) {
      throw new Error('A workflow can run one loop at a time; await the other, or start a child workflow for each.');
    }
    anInput(input, 'input');
    const { agent, heartbeatTimeoutMs = 10_000, maxHistoryEvents, contextData, continues, ...fields } = input;
    if (maxHistoryEvents && !mayContinue) {
      throw new TypeError(
        'input.maxHistoryEvents has no effect here: only a workflow of the type loopWorkflow continues as new.',
      );
    }
    const holdings: Holdings = {};
    const runStep = stepRunner(agent, heartbeatTimeoutMs, (key) => JSON.stringify(heldBy(holdings, key, contextData)));
    const isDelivering = listen(() => holdings.handle, runStep, continues?.state);
    const loop = loopsBegun++;

    const begin = async (): Promise<Start> => {
      // Unlike the workflow's id, an execution's is never used again, and call keys are made from it.
      const ownRunId = workflowInfo().runId + (loop > 0 ? `-${loop}` : '');
      const description = await runStep<Description>('describe', { ...fields, contextData, ownRunId });
      // A run from an older history keeps the id that it had, and so its call keys.
      const runId = fields.runId ?? description.ownRunId ?? workflowInfo().firstExecutionRunId;
      return { description, input: { ...fields, runId } };
    };
    let start = await (continues ? runStep<Start>('carryOver', continues.execution) : begin()).catch(rethrowCause);
    refuseNewer(start.description.version, "The workflow's history", HISTORY_VERSION);

    const shouldContinue = mayContinue ? watchGrowth(maxHistoryEvents ?? 4000) : () => false;
    const host: Host = { agent, loop, runStep, shouldContinue, isDelivering };
    for (;;) {
      const { handle, end } = hostChart(host, start);
      holdings.handle = handle;
      outer.cancelRequested.catch(() => handle.send({ type: 'cancel' }));
      const ended = await end;
      if ('outcome' in ended) return ended.outcome;
      start = ended.carried;
      if (!shouldContinue(handle.actor.getSnapshot().context)) continue;
      holdings.carried = ended.carried;
      const state = { ...stateOfRun(handle, true), isContinuing: true } as const;
      return {
        agent,
        heartbeatTimeoutMs,
        maxHistoryEvents,
        contextData,
        continues: { execution: workflowInfo().runId, state },
      };
    }
  }).finally(() => loopsUnderWay--);
}

/** What a client or an activity may read of a run. */
function heldBy({ handle, carried }: Holdings, key: string, contextData: unknown): unknown {
  if (!handle) return undefined;
  const { output, context } = handle.actor.getSnapshot();
  const range = key.split(':').slice(1).map(Number);
  if (key === OUTCOME_KEY) return output;
  if (key.startsWith(LOG_KEY)) {
    return { runId: context.runId, contextData, log: context.log.slice(...range) } satisfies RunRecord;
  }
  if (key.startsWith(CARRIED_KEY)) {
    return (
      carried && { ...carried, checkpoint: { ...carried.checkpoint, log: carried.checkpoint.log.slice(...range) } }
    );
  }
  return openRequests(context).find(({ id }) => REQUEST_KEY + id === key);
}
