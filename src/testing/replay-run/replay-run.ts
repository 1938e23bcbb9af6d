import { createActor, type InspectionEvent } from 'xstate';
import { Agent } from '../../agent/agent.js';
import type { Outcome } from '../../domain/outcome.js';
import { anObject, anything, listOf, shape, someText } from '../../internal/check.js';
import { defined } from '../../internal/json.js';
import { randomId } from '../../internal/random-id.js';
import type { LoopChart } from '../../machines/loop.js';
import { statePath } from '../../machines/state-path.js';
import { assemble } from '../../runtime/assemble.js';
import { buildMachine } from '../../runtime/machine.js';
import type { LoopOptions } from '../../runtime/options.js';
import { readWholeSpec } from '../../runtime/whole-spec.js';
import type { Tool } from '../../tools/define-tool.js';
import { toolkitOf } from '../../tools/toolkit.js';
import { type AgentUnderTest, agentOf, anAgentUnderTest } from '../agent-under-test.js';
import { logOf } from '../backtest/sources.js';
import { traceRecorder } from '../invariants/index.js';
import type { ScriptedModel } from '../scripted-model.js';
import { playIfDue } from './cues.js';
import { type CallsMade, callsMadeIn, type RecordedRun } from './recorded-run.js';
import { type OpenJob, recordedTool, recordedVerifier } from './stand-ins.js';

/** What a run did when it was played again. */
export interface ReplayedRun extends CallsMade {
  outcome: Outcome;
  /** Throws if the model's script was not followed, or if a verdict or a cue went unused. */
  assertDone: () => void;
}

const aRecordedRun = shape(
  {
    model: anObject,
    prompt: anything,
    history: anything,
    earlier: listOf(anObject),
    results: listOf(
      shape({ id: someText, output: anything, isError: anything, metadata: anObject, asks: anything, jobs: anything }, [
        'id',
      ]),
    ),
    verdicts: listOf(anObject),
    cues: listOf(anObject),
  },
  ['model'],
);

/**
 * Plays a recorded run against an agent as it is today. The agent's schemas, guardrails, rules, approvals, hooks and
 * budgets are real. Its model, tools and team members are not, so nothing is sent, stored or run.
 *
 * @example
 * const model = scriptedModel([reply.call('pay', { sum: 900 }, { id: 'a' }), reply.text('I may not.')]);
 * const { denied } = await replayRun({ agent: clerk, toolkit }, { model, prompt: 'Pay 900.' });
 */
export async function replayRun(subject: AgentUnderTest, recorded: RecordedRun): Promise<ReplayedRun> {
  anAgentUnderTest([], {})(subject, 'replayRun: subject');
  aRecordedRun(recorded, 'replayRun: recorded');
  const { model, prompt, history } = recorded;
  const [cues, verdicts, openJobs] = [[...(recorded.cues ?? [])], [...(recorded.verdicts ?? [])], [] as OpenJob[]];
  const results = new Map(recorded.results?.map((result) => [result.id, result]));
  const callIds = new Map<string, string>();

  const { name, spec } = await agentOf(subject);
  const isVerified = spec.completion?.verify !== undefined && recorded.verdicts !== undefined;
  const completion = spec.completion && {
    ...spec.completion,
    ...(isVerified && { verify: recordedVerifier(verdicts) }),
  };
  const agent = new Agent(name, { ...spec, completion });
  const machine = machineOf(agent, subject, recorded, (tool) =>
    recordedTool(tool, (callKey) => results.get(callIds.get(callKey) ?? ''), openJobs),
  );

  const recorder = traceRecorder();
  const passed = { replies: 0, results: 0 };
  const inspect = (event: InspectionEvent): void => {
    recorder.inspect(event);
    if (event.type !== '@xstate.event') return;
    const { type, input } = event.event as { type: string; input?: { callKey?: string; id: string } };
    if (input?.callKey) callIds.set(input.callKey, input.id);
    if (/^xstate\.(done|error)\.actor\.callModel$/.test(type)) passed.replies += 1;
  };
  const actor = createActor(machine, { inspect });
  const outcome = await new Promise<Outcome>((resolve, reject) => {
    let latest: Outcome;
    actor.on('toolResult', () => (passed.results += 1));
    actor.on('outcome', (event) => (latest = event.outcome));
    actor.subscribe({
      next({ context, value, status }) {
        const now = { ...passed, state: statePath(value) };
        const [cue] = status === 'active' ? cues : [];
        if (cue && playIfDue(cue, { now, context, openJobs, send: (event) => actor.send(event) })) cues.shift();
        else if (status !== 'active' || value === 'pending') resolve(latest);
      },
      error: reject,
    });
    actor.start().send(defined({ type: 'run', prompt, history }) as never);
  }).finally(() => actor.stop());

  return {
    outcome,
    ...callsMadeIn(recorder.traces()[0] ?? { steps: [] }),
    assertDone() {
      model.assertDone();
      if (cues[0]) throw new Error(`The run never came to this cue: ${JSON.stringify(cues[0])}`);
      if (verdicts[0]) throw new Error(`The run never asked for this verdict: ${JSON.stringify(verdicts[0])}`);
    },
  };
}

function machineOf(
  agent: Agent,
  subject: AgentUnderTest,
  recorded: RecordedRun,
  standIn: (tool: Tool) => Tool,
): LoopChart {
  const given = scriptedOptions(subject, agent, recorded.model);
  const { options, toolkit } = readWholeSpec(agent, defined({ ...given, toolkit: subject.toolkit }));
  const tools = toolkitOf(toolkit.tools().map(standIn));
  const provisions = assemble(agent, { ...options, waitFor: undefined, onMetric: undefined }, tools);
  const log =
    recorded.earlier && logOf(recorded.earlier, 'replayRun: recorded.earlier', { agent: agent.name, instructions: [] });
  const machine = buildMachine({
    ...provisions,
    ...(log && { branch: { log: [...log, { type: 'run', runId: randomId() }], turns: 0 } }),
  });
  // A member is an agent with a model of its own, so its stand-in runs as any other tool does.
  return machine.provide({ actors: { runMember: machine.implementations.actors.runTool as never } });
}

/** The options that decide what a run does. Those that say where it sends, saves or reports are left behind. */
function scriptedOptions(
  { options = {}, context }: AgentUnderTest,
  { spec }: Agent,
  model: ScriptedModel,
): LoopOptions {
  const { systemPrompt, maxTurns, hooks, holdText, retries, timeoutMs, toolConcurrency, prices, limits } = options;
  return defined({
    systemPrompt,
    maxTurns,
    hooks,
    holdText,
    retries,
    timeoutMs,
    toolConcurrency,
    prices,
    limits,
    ...model.options,
    // A price goes by the model's name.
    model: [options.model, spec.model].find((name) => name && name !== 'inherit') ?? model.options.model,
    fallbacks: options.fallbacks?.map((fallback) => ({ model: fallback.model })),
    context: context ?? options.context,
    onWarning: options.onWarning,
  });
}
