import { isDeepStrictEqual } from 'node:util';
import { callModel } from '../actors/call-model.js';
import { runTool } from '../actors/run-tool.js';
import { validateCalls } from '../actors/validate-calls.js';
import { verify } from '../actors/verify.js';
import type { Workbench } from '../actors/workbench.js';
import type { Agent } from '../agent/agent.js';
import { assemble } from '../agent/assemble.js';
import { equip } from '../agent/equip.js';
import type { LoopOptions } from '../agent/options.js';
import { unpackArgs } from '../domain/validated-args.js';
import { denialBy, labelOf, type ToolCall } from '../guards/guardrails.js';
import type { Fields } from '../internal/json.js';
import type { VerifyInput } from '../machines/actor-types.js';
import type { RunInput } from '../machines/events.js';
import type { Policy } from '../machines/policy.js';
import { checkRun } from '../machines/run-input.js';
import { executeTool } from '../tools/execute.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import { asActivity } from './as-activity.js';
import {
  activityName,
  type Description,
  type Judged,
  type ModelStep,
  type Step,
  type ToolStep,
  type ValidateStep,
} from './contract.js';
import { transcriptCache } from './transcripts.js';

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
  const steps: Record<Step, (parcel: never) => Promise<unknown>> = {
    describe: asActivity((input: RunInput) => describe(policy, input)),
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
    validateCalls: asActivity((step: ValidateStep) => judge(policy, bench, step)),
    runTool: asActivity(async ({ original, ...call }: ToolStep, { signal }) => {
      const args = original ? await remade(bench, call, original) : call.args;
      return runTool(bench, { ...call, args }, signal, (tool, given, ctx) =>
        executeTool(tool, given, ctx, bench.toolTimeoutMs),
      );
    }),
    verify: asActivity((result: VerifyInput, { signal }) => verify(bench, result, signal)),
  };
  return Object.fromEntries(Object.entries(steps).map(([step, run]) => [activityName(agent.name, step as Step), run]));
}

function describe(policy: Policy, input: RunInput): Description {
  checkRun(input, policy);
  const { systemPrompt, model, bounds, idempotentTools, guardrails } = policy;
  return policy.scrub({ systemPrompt, model, bounds, idempotentTools, guardrails: guardrails.map(labelOf) });
}

/** Guardrails run here, so they need not be deterministic, and changing one does not break a replay. */
async function judge(policy: Policy, bench: Workbench, { calls, turn }: ValidateStep): Promise<Judged[]> {
  const validations = await validateCalls(bench, calls);
  return validations.map((validation, at): Judged => {
    if ('problem' in validation) return validation;
    const { id, name, args: original } = calls[at] as (typeof calls)[number];
    const { args } = validation;
    for (const [index, guardrail] of policy.guardrails.entries()) {
      const reason = denialBy(guardrail, index, { id, name, args, turn });
      if (reason !== undefined) return { ...validation, denial: { index, reason: policy.scrub(reason) } };
    }
    return isDeepStrictEqual(unpackArgs(args), args) ? validation : { ...validation, original };
  });
}

/** Has the schema make its Dates and the like again, and holds it to the arguments that were vetted. */
async function remade(bench: Workbench, { id, name, args }: ToolCall, original: Fields): Promise<Fields> {
  const [again] = await validateCalls(bench, [{ id, name, args: original }]);
  if (again && 'args' in again && isDeepStrictEqual(again.args, args)) return again.args;
  throw new Error('it was not run, because its schema did not give the arguments that the guardrails had seen');
}
