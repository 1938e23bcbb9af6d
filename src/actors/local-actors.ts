import { type AnyActorRef, createActor, toPromise } from 'xstate';
import { errorResult, INTERRUPTED } from '../domain/tool-result.js';
import {
  type LoopActors,
  OWN_VERIFY,
  type RunMemberOutput,
  type RunToolInput,
  type RunToolOutput,
} from '../machines/actor-types.js';
import { machineOf, parentOf, stopActor } from '../machines/xstate-internals.js';
import { waitFor } from './approvals.js';
import { type Execution, runTool } from './calls.js';
import { summarize } from './compaction.js';
import { parseOutput, verify } from './completion.js';
import { judgeCall } from './guardrails.js';
import { screenPrompt } from './inbox.js';
import { jobStarter, runJob, superviseJobs } from './jobs.js';
import { callModel } from './model.js';
import { revivable } from './revivable.js';
import { consultRules } from './rules.js';
import { journal } from './saving.js';
import type { Step } from './services.js';
import { type MemberTool, runMember, untilLeadsSaved } from './team.js';
import { validateCalls } from './validate-calls.js';

/** The actors of a run that does its work in this process. Each finds what it needs in its run's scope. */
export const LOCAL_ACTORS: LoopActors = {
  callModel: revivable((input, step, { self, emit }) =>
    callModel(
      input,
      step,
      // What a child emits does not reach its parent's listeners, so the deltas are sent up for the chart to emit.
      (deltas) => parentOf(self)?.send({ type: 'deltas', deltas }),
      // Only an inspector hears this.
      (request) => emit({ type: 'request', request }),
    ),
  ),
  summarize: revivable((input, step, { self }) => summarize(input, step, providedModel(self))),
  validateCalls: revivable(validateCalls),
  runTool: revivable((input, step, { self }) => {
    const background = jobStarter(input.callKey, step, (job) => tell(self, { type: 'startJob', job }));
    return runCall(input, step, { background }) as Promise<RunToolOutput>;
  }),
  runMember: revivable((input, step, actor) =>
    runCall(input, step, { execute: (tool, args) => runMember(tool as MemberTool, args, input, actor) }),
  ),
  screenPrompt: revivable(screenPrompt),
  judgeCall: revivable(judgeCall),
  parseOutput: revivable(parseOutput),
  consultRules: revivable(async (input, step) => consultRules(input, step)),
  runJob: revivable(async (job, step) => ({ result: await runJob(job, step), ...job })),
  verify: Object.assign(revivable(verify), { [OWN_VERIFY]: true }),
  superviseJobs,
  journal,
  waitFor,
};

/** Whoever provides `callModel` has replaced the model, for summaries too. */
function providedModel(child: AnyActorRef): typeof callModel | undefined {
  const logic = machineOf(parentOf(child) as AnyActorRef)?.implementations.actors.callModel as LoopActors['callModel'];
  if (logic === LOCAL_ACTORS.callModel) return undefined;
  return (input, { signal }) => {
    signal.throwIfAborted();
    const actor = createActor(logic, { input, parent: child });
    signal.addEventListener('abort', () => stopActor(actor));
    const output = toPromise(actor);
    actor.start();
    return output;
  };
}

function runCall(input: RunToolInput, step: Step, execution: Execution): Promise<RunMemberOutput> {
  const { begun, policy } = step.scope;
  // A revived actor has the same input. To its tool, that is as a crash.
  if (begun.has(input) && !policy.idempotentTools.includes(input.name))
    return Promise.resolve(errorResult(INTERRUPTED));
  begun.add(input);
  const run = (): Promise<RunMemberOutput> => runTool(input, step, execution);
  return step.scope.leads ? untilLeadsSaved(step).then(run) : run();
}

/** Sends the loop an event, and says whether this child was still at work to do so. */
function tell<Event extends { type: string }>(child: AnyActorRef, event: Event): boolean {
  const isAtWork = child.getSnapshot().status === 'active';
  if (isAtWork) parentOf(child)?.send(event);
  return isAtWork;
}
