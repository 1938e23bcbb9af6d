import { runTool } from '../actors/calls.js';
import { parseOutput, verify } from '../actors/completion.js';
import { screenPrompt } from '../actors/inbox.js';
import { callModel } from '../actors/model.js';
import type { Step } from '../actors/services.js';
import { errorResult, INTERRUPTED } from '../domain/tool-result.js';
import { isSameJson } from '../internal/json.js';
import type { RunToolOutput, VerifyInput, VerifyOutput } from '../machines/actor-types.js';
import type { Transcript } from '../transcript/log.js';
import { viewOf } from '../transcript/view.js';
import type { ChartStep, ModelStep, ToolStep } from './contract.js';
import { createVetter } from './vetting.js';

/** A step on a worker. No live value passes from one activity to the next, so each has a scope of its own. */
export interface WorkerStep extends Step {
  transcript: Transcript;
  /** An earlier attempt at this step was interrupted. */
  isRepeat: boolean;
}

export type StepWork = (input: never, step: WorkerStep) => unknown;

/** The work behind the chart's actors, as one worker does it. */
export function chartSteps(): Record<ChartStep, StepWork> {
  const { judge, admit } = createVetter();

  async function admitAndRun(input: ToolStep, step: WorkerStep): Promise<RunToolOutput> {
    const { isRepeat, scope } = step;
    // The workflow allowed the repeat on the word of the run's first worker, whose code may be gone.
    if (isRepeat && !scope.policy.idempotentTools.includes(input.name)) return errorResult(INTERRUPTED);
    const admission = await admit(input, step);
    if ('pending' in admission) return admission;
    if ('problem' in admission) return notRun(admission.problem, isRepeat);
    return runTool({ ...input, args: admission.args }, step) as Promise<RunToolOutput>;
  }

  return {
    screenPrompt,
    callModel: askModel,
    validateCalls: judge,
    runTool: admitAndRun,
    parseOutput,
    verify: judgeReply,
  };
}

export function notRun(problem: string, isRepeat: boolean): RunToolOutput {
  return isRepeat ? errorResult(`${problem}\n${INTERRUPTED}`) : { ...errorResult(problem), skipped: true };
}

function askModel(input: ModelStep, step: WorkerStep): Promise<unknown> {
  const { tools, stream } = step.scope.policy;
  const { transcript } = step;
  return callModel(
    { ...input, tools, stream, messages: viewOf(transcript), failedCallIds: transcript.failedCallIds },
    step,
  );
}

/** The reply is parsed again, since a deploy may have changed the schema, and its Dates and the like did not travel. */
async function judgeReply(input: VerifyInput, step: WorkerStep): Promise<VerifyOutput> {
  if (step.services.validateOutput) {
    const parsed = await parseOutput(input, step);
    if ('problem' in parsed) return { ok: false, reason: parsed.problem };
    // A default may differ each time, and the verifier must judge the value that the outcome will have.
    if (!isSameJson(parsed.value, input.output)) step.scope.output = undefined;
  }
  return verify(input, step);
}
