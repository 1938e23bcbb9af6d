import type { WithRun } from '../actors/hooks.js';
import { stepIn } from '../actors/step.js';
import type { Agent } from '../agent/agent.js';
import { aFunction } from '../internal/check.js';
import { copy } from '../internal/json.js';
import { safeFault } from '../internal/secrets.js';
import type { HookFault } from '../machines/actor-types.js';
import { openScope } from '../machines/scope.js';
import { checkPrompt, checkRun } from '../machines/starting/input.js';
import { type Assembly, assemble } from '../runtime/assemble.js';
import { checkEdits } from '../runtime/check-edits.js';
import type { LoopOptions } from '../runtime/options.js';
import { readWholeSpec } from '../runtime/whole-spec.js';
import { type Toolkit, toolkitOf } from '../tools/toolkit.js';
import { readLog } from '../transcript/log.js';
import type { Prompt } from '../transcript/prompt.js';
import { type RunContext, toRun } from '../transcript/run.js';
import { type Activity, asActivity, settle } from './as-activity.js';
import { chartSteps, DECLINED, notRun, type StepWork } from './chart-steps.js';
import { activityName, type DescribeStep, type EditStep, type RunRecord, type Step } from './contract.js';
import { describe, outlineOf } from './describe.js';
import { RunRecords } from './run-records.js';

const REPLACED = { store: "the workflow's history", waitFor: 'answerRequest', inspect: 'stateOf' } as const;

type Eventual<Value> = Value | Promise<Value>;

/** A loop's options, and how a worker gives each run its own `context`. */
export interface LoopActivitiesOptions extends LoopOptions<WithRun> {
  /** Builds a run's `context` from the `contextData` that its workflow was started with. It is called for each activity. */
  contextFor?(contextData: unknown, run: { runId: string }): Eventual<RunContext>;
}

/**
 * The activities that run an agent's model, tools and verifier for `loopWorkflow`. Those of several agents can be
 * spread into one worker.
 *
 * @example
 * await Worker.create({ taskQueue, workflowsPath, activities: loopActivities(deployer, { model }, toolkit) });
 */
export function loopActivities(
  agent: Agent,
  options: LoopActivitiesOptions = {},
  toolkit?: Toolkit,
): Record<string, (parcel: never) => Promise<unknown>> {
  const assembly = assembleForWorker(agent, options, toolkit);
  const { policy } = assembly;
  const outline = outlineOf(policy);
  const records = new RunRecords();

  async function contextOf({ runId, contextData }: Omit<RunRecord, 'log'>): Promise<Assembly['context']> {
    try {
      if (options.contextFor) return await options.contextFor(copy(contextData), { runId });
      if (contextData === undefined) return assembly.context;
      throw new TypeError(
        'input.contextData is given, but the worker has no options.contextFor to build a context from it.',
      );
    } catch (error) {
      throw { ...safeFault(error, policy.secrets), hook: 'contextFor' };
    }
  }

  const forChart = (name: string, work: StepWork): Activity =>
    asActivity(async (task) => {
      const { place, isRepeat, signal } = task;
      if (place?.outline !== outline.key) return { outline, isRepeat };
      const [input, record] = await Promise.all([task.input<never>(), records.at(place, task)]);
      const built = await settle(() => contextOf(record));
      if ('failure' in built) {
        if (name !== 'runTool') return built;
        const result = notRun('The call was not run, because contextFor failed.', isRepeat);
        return { value: { ...result, fault: built.failure as HookFault } };
      }
      const context = built.value as RunContext;
      const { transcript } = readLog(record.log);
      const run = toRun({ runId: record.runId, context }, transcript);
      const step = stepIn(openScope({ ...assembly, context }), run, signal);
      const settled = await settle(() => work(input, { ...step, transcript, isRepeat }));
      return 'value' in settled && settled.value === DECLINED ? { outline, isRepeat } : settled;
    });

  const plain = <Input>(work: (input: Input) => unknown): Activity =>
    asActivity(async (task) => {
      const input = await task.input<Input>();
      return settle(() => work(input));
    });

  const steps = {
    ...Object.fromEntries(
      Object.entries(chartSteps(assembly.services)).map(([name, work]) => [name, forChart(name, work)]),
    ),
    describe: plain(async ({ ownRunId, contextData, runId = ownRunId, ...input }: DescribeStep) => {
      const messages = checkRun(input, policy);
      const context = await contextOf({ runId, contextData });
      return { ...describe(policy, toRun({ runId, context }, { log: [], messages })), ownRunId, outline };
    }),
    carryOver: asActivity(async (task) => ({ value: await records.carriedFrom(await task.input<string>(), task) })),
    checkEdit: plain(({ answer, ...saved }: EditStep) => checkEdits(assembly, saved, [answer])),
    checkMessage: plain((prompt: Prompt) => checkPrompt(prompt, policy)),
  };
  return Object.fromEntries(Object.entries(steps).map(([step, run]) => [activityName(agent.name, step as Step), run]));
}

/** Refuses what a workflow cannot honour. */
function assembleForWorker(agent: Agent, given: LoopActivitiesOptions, toolkit = toolkitOf([])): Assembly {
  const { contextFor, ...options } = given as Omit<LoopActivitiesOptions, 'contextFor'> & { contextFor?: unknown };
  if (contextFor !== undefined) {
    aFunction(contextFor, 'options.contextFor');
    if (options.context !== undefined)
      throw new TypeError('options.context and options.contextFor are both given; keep one.');
  }
  const whole = readWholeSpec(agent, { ...options, toolkit });
  const assembly = assemble(agent, whole.options, whole.toolkit);
  if (agent.spec.team?.length)
    throw new TypeError('spec.team does not work under Temporal; give the members as asTool tools.');
  for (const [name, replacement] of Object.entries(REPLACED)) {
    if (!whole.options[name as keyof typeof REPLACED]) continue;
    throw new TypeError(`options.${name} has no effect under Temporal; remove it, and use ${replacement}.`);
  }
  return assembly;
}
