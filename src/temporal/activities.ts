import { callModel } from '../actors/call-model.js';
import { runTool } from '../actors/run-tool.js';
import { verify } from '../actors/verify.js';
import type { Agent } from '../agent/agent.js';
import { assemble } from '../agent/assemble.js';
import { equip } from '../agent/equip.js';
import type { LoopOptions } from '../agent/options.js';
import { errorResult, INTERRUPTED } from '../domain/tool-result.js';
import { labelOf } from '../guards/guardrails.js';
import type { VerifyInput } from '../machines/actor-types.js';
import type { Policy } from '../machines/policy.js';
import { checkRun } from '../machines/run-input.js';
import { executeTool } from '../tools/execute.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import { asActivity } from './as-activity.js';
import {
  activityName,
  type DescribeStep,
  type Description,
  type ModelStep,
  type Step,
  type ToolStep,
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
  const equipment = equip(agent, { ...options, toolkit: toolkit ?? toolkitOf([]) });
  const { policy, bench } = assemble(agent, equipment.options, equipment.toolkit);
  if (agent.spec.team?.length)
    throw new TypeError('spec.team does not work under Temporal; give the members as asTool tools.');
  for (const [name, replacement] of Object.entries(REPLACED)) {
    if (!equipment.options[name as keyof typeof REPLACED]) continue;
    throw new TypeError(`options.${name} has no effect under Temporal; remove it, and use ${replacement}.`);
  }
  const transcriptFor = transcriptCache();
  const { judge, admit } = createVetter(policy, bench);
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
      return callModel(bench, input, ctx.signal, () => {});
    }),
    validateCalls: asActivity(judge),
    runTool: asActivity(async (step: ToolStep, { signal, isRepeat }) => {
      // The workflow allowed the repeat on the word of the run's first worker, whose code may be gone.
      if (isRepeat && !policy.idempotentTools.includes(step.name)) return errorResult(INTERRUPTED);
      const admission = await admit(step);
      if ('pending' in admission) return admission;
      if ('problem' in admission) {
        const { problem } = admission;
        return isRepeat ? errorResult(`${problem}\n${INTERRUPTED}`) : { ...errorResult(problem), skipped: true };
      }
      return runTool(bench, { ...step, args: admission.args }, signal, (tool, given, ctx) =>
        executeTool(tool, given, ctx, bench.toolTimeoutMs),
      );
    }),
    verify: asActivity((result: VerifyInput, { signal }) => verify(bench, result, signal)),
  };
  return Object.fromEntries(Object.entries(steps).map(([step, run]) => [activityName(agent.name, step as Step), run]));
}

function describe(policy: Policy, { ownRunId, ...input }: DescribeStep): Description {
  checkRun(input, policy);
  const { systemPrompt, model, bounds, idempotentTools } = policy;
  const guardrails = policy.guardrails.map(labelOf);
  return { ...policy.scrub({ systemPrompt, model, bounds, idempotentTools, guardrails }), ownRunId };
}
