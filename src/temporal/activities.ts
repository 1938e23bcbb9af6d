import { runTool } from '../actors/calls.js';
import { verify } from '../actors/completion.js';
import { callModel } from '../actors/model.js';
import { stepIn } from '../actors/step.js';
import type { Agent } from '../agent/agent.js';
import { errorResult, INTERRUPTED } from '../domain/tool-result.js';
import { scrub } from '../internal/secrets.js';
import type { VerifyInput } from '../machines/actor-types.js';
import type { Policy } from '../machines/policy.js';
import { openScope } from '../machines/scope.js';
import { systemPromptOf } from '../machines/starting/actions.js';
import { checkRun } from '../machines/starting/input.js';
import { assemble } from '../runtime/assemble.js';
import type { LoopOptions } from '../runtime/options.js';
import { readWholeSpec } from '../runtime/whole-spec.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import { toRun } from '../transcript/run.js';
import { asActivity } from './as-activity.js';
import {
  activityName,
  type DescribeStep,
  type Description,
  type ModelStep,
  type Step,
  type ToolStep,
  type ValidateStep,
} from './contract.js';
import { transcriptCache } from './transcripts.js';
import { createVetter } from './vetting.js';

const REPLACED = { store: "the workflow's history", waitFor: 'answerRequest', inspect: 'stateOf' } as const;

/**
 * The activities that run an agent's model, tools and verifier for `loopWorkflow`. Those of several agents can be
 * spread into one worker.
 *
 * @example
 * await Worker.create({ taskQueue, workflowsPath, activities: loopActivities(deployer, { model }, toolkit) });
 */
export function loopActivities(
  agent: Agent,
  options: LoopOptions = {},
  toolkit?: Toolkit,
): Record<string, (parcel: never) => Promise<unknown>> {
  const whole = readWholeSpec(agent, { ...options, toolkit: toolkit ?? toolkitOf([]) });
  const assembly = assemble(agent, whole.options, whole.toolkit);
  const { policy } = assembly;
  if (agent.spec.team?.length)
    throw new TypeError('spec.team does not work under Temporal; give the members as asTool tools.');
  for (const [name, replacement] of Object.entries(REPLACED)) {
    if (!whole.options[name as keyof typeof REPLACED]) continue;
    throw new TypeError(`options.${name} has no effect under Temporal; remove it, and use ${replacement}.`);
  }
  const transcriptFor = transcriptCache();
  const { judge, admit } = createVetter();
  // No live value can pass from one activity to the next, so each has a scope of its own.
  const alone = (signal: AbortSignal) =>
    stepIn(openScope(assembly), toRun({ runId: '', context: assembly.context }), signal);
  const steps: Record<Step, (parcel: never) => Promise<unknown>> = {
    describe: asActivity((step: DescribeStep) => describe(policy, step)),
    callModel: asActivity(async (step: ModelStep, ctx) => {
      const input = {
        ...(await transcriptFor(step, ctx)),
        model: step.model,
        turn: step.turn,
        tools: policy.tools,
        stream: policy.stream,
      };
      return callModel(input, alone(ctx.signal));
    }),
    validateCalls: asActivity((step: ValidateStep, { signal }) => judge(step, alone(signal))),
    runTool: asActivity(async (step: ToolStep, { signal, isRepeat }) => {
      // The workflow allowed the repeat on the word of the run's first worker, whose code may be gone.
      if (isRepeat && !policy.idempotentTools.includes(step.name)) return errorResult(INTERRUPTED);
      const own = alone(signal);
      const admission = await admit(step, own);
      if ('pending' in admission) return admission;
      if ('problem' in admission) {
        const { problem } = admission;
        return isRepeat ? errorResult(`${problem}\n${INTERRUPTED}`) : { ...errorResult(problem), skipped: true };
      }
      return runTool({ ...step, args: admission.args }, own);
    }),
    verify: asActivity((result: VerifyInput, { signal }) => verify(result, alone(signal))),
  };
  return Object.fromEntries(Object.entries(steps).map(([step, run]) => [activityName(agent.name, step as Step), run]));
}

function describe(policy: Policy, { ownRunId, ...input }: DescribeStep): Description {
  checkRun(input, policy);
  const { model, bounds, idempotentTools } = policy;
  const systemPrompt = systemPromptOf(policy, toRun({ runId: ownRunId ?? '' }));
  const guardrails = policy.shape.guardrails.map(({ label }) => label);
  return { ...scrub({ systemPrompt, model, bounds, idempotentTools, guardrails }, policy.secrets), ownRunId };
}
