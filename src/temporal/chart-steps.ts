import { runTool } from '../actors/calls.js';
import { summarize } from '../actors/compaction.js';
import { parseOutput, verify } from '../actors/completion.js';
import { screenPrompt } from '../actors/inbox.js';
import { callModel } from '../actors/model.js';
import { consultRules, denialOfChange } from '../actors/rules.js';
import type { Services, Step } from '../actors/services.js';
import { errorResult, INTERRUPTED } from '../domain/tool-result.js';
import { deniedOutput } from '../guards/guardrails.js';
import { randomId } from '../internal/random-id.js';
import { scrub } from '../internal/secrets.js';
import type { ConsultRulesOutput, RunToolOutput, SummarizeInput, VerifyInput } from '../machines/actor-types.js';
import type { Transcript } from '../transcript/log.js';
import { viewOf } from '../transcript/view.js';
import type { Judgement } from '../verifiers/verifier.js';
import type { ChartStep, ModelStep, RulesStep, ToolStep } from './contract.js';
import { standingsReader } from './standings.js';
import { admit, judge } from './vetting.js';

const NEEDS_APPROVAL = 'The call was not run again, because it now needs an approval.';

/** A step on a worker. No live value passes from one activity to the next, so each has a scope of its own. */
export interface WorkerStep extends Step {
  transcript: Transcript;
  /** An earlier attempt at this step was interrupted. */
  isRepeat: boolean;
}

/** What a step gives to leave its work to the next chart, which vets the call again. */
export const DECLINED = Symbol('declined');

export type StepWork = (input: never, step: WorkerStep) => unknown;

/** The work behind the chart's actors, as one worker does it. Each gate is held to this worker's own code. */
export function chartSteps({ rulebook }: Services): Record<ChartStep, StepWork> {
  const worker = randomId();
  const standingsIn = rulebook && standingsReader(rulebook);

  function askRules(input: RulesStep, step: WorkerStep): ConsultRulesOutput {
    const ruling = consultRules({ ...input, standings: standingsIn?.(step.transcript.log), events: [] }, step);
    // The workflow has no use for these, and its history would keep them.
    return { ...ruling, standings: [], changes: [] };
  }

  /** Another worker may have let the calls overlap, by rules that a deploy has since tightened. */
  function mustWait({ name, args, beside }: ToolStep, step: WorkerStep): boolean {
    if (!beside) return false;
    return askRules({ read: 0, isAnswered: false, call: { name, args, beside } }, step).call?.verdict === 'wait';
  }

  async function admitAndRun(input: ToolStep, step: WorkerStep): Promise<RunToolOutput> {
    const { isRepeat, scope, transcript, secrets } = step;
    // The workflow allowed the repeat on the word of the run's first worker, whose code may be gone.
    if (isRepeat && !scope.policy.idempotentTools.includes(input.name)) return errorResult(INTERRUPTED);
    const call = { ...input, standings: standingsIn?.(transcript.log) };
    const denial = denialOfChange(call, call.args, step);
    if (denial) return notRun(deniedOutput(scrub(denial.reason, secrets)), isRepeat);
    const admission = await admit(worker, input, step);
    // The chart may not know of the earlier attempt, and would report a refusal as if nothing had happened.
    if ('pending' in admission) return isRepeat ? notRun(NEEDS_APPROVAL, isRepeat) : admission;
    if ('problem' in admission) return notRun(admission.problem, isRepeat);
    const result = (await runTool({ ...call, args: admission.args }, step)) as RunToolOutput;
    if (!isRepeat || !('output' in result) || !result.skipped) return result;
    return { ...result, skipped: false, ...notRun(result.output, isRepeat) };
  }

  async function judgeReply(input: VerifyInput, step: WorkerStep): Promise<Judgement> {
    const reason = rulebook && askRules({ read: 0, isAnswered: true }, step).objection;
    if (reason) return { ok: false, reason };
    if (step.services.validateOutput) {
      // Parsed again, since a deploy may have changed the schema, and its Dates and the like did not travel.
      const parsed = await parseOutput(input, step);
      if ('problem' in parsed) return { ok: false, reason: parsed.problem };
    }
    return verify(input, step);
  }

  return {
    screenPrompt,
    callModel: askModel,
    summarize: (input: SummarizeInput, step) => summarize({ ...input, stream: step.scope.policy.stream }, step),
    consultRules: askRules,
    validateCalls: (input, step) => judge(worker, input, step),
    runTool: (input, step) => (mustWait(input, step) ? DECLINED : admitAndRun(input, step)),
    parseOutput,
    verify: judgeReply,
  };
}

export function notRun(problem: string, isRepeat: boolean): RunToolOutput {
  return isRepeat ? errorResult(`${problem}\n${INTERRUPTED}`) : { ...errorResult(problem), skipped: true };
}

function askModel({ shown, ...input }: ModelStep, step: WorkerStep): Promise<unknown> {
  const { tools: all, stream } = step.scope.policy;
  const { transcript } = step;
  const tools = shown ? all.filter((tool) => shown.includes(tool.function.name)) : all;
  return callModel(
    { ...input, tools, stream, messages: viewOf(transcript), failedCallIds: transcript.failedCallIds },
    step,
  );
}
