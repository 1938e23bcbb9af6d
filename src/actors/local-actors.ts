import { type AnyActorRef, fromPromise } from 'xstate';
import type { LoopActors, RunMemberOutput, RunToolInput, RunToolOutput } from '../machines/actor-types.js';
import { parentOf } from '../machines/xstate-internals.js';
import { waitFor } from './approvals.js';
import { type Execution, runTool } from './calls.js';
import { summarize } from './compaction.js';
import { parseOutput, verify } from './completion.js';
import { judgeCall } from './guardrails.js';
import { screenPrompt } from './inbox.js';
import { jobStarter, runJob } from './jobs.js';
import { callModel } from './model.js';
import { consultRules } from './rules.js';
import { journal } from './saving.js';
import type { Step } from './services.js';
import { stepOf } from './step.js';
import { type MemberTool, runMember, untilLeadsSaved } from './team.js';
import { validateCalls } from './validate-calls.js';

/** The actors of a run that does its work in this process. Each finds what it needs in its run's scope. */
export const LOCAL_ACTORS: LoopActors = {
  // What a child emits does not reach its parent's listeners, so the deltas are sent up for the chart to emit.
  callModel: fromPromise((args) =>
    callModel(args.input, stepOf(args), (deltas) => parentOf(args.self)?.send({ type: 'deltas', deltas })),
  ),
  summarize: fromPromise((args) => summarize(args.input, stepOf(args))),
  validateCalls: fromPromise((args) => validateCalls(args.input, stepOf(args))),
  runTool: fromPromise((args) => {
    const step = stepOf(args);
    const background = jobStarter(args.input.callKey, step, (job) => tell(args.self, { type: 'startJob', job }));
    return runCall(args.input, step, { background }) as Promise<RunToolOutput>;
  }),
  runMember: fromPromise((args) =>
    runCall(args.input, stepOf(args), {
      execute: (tool, given) => runMember(tool as MemberTool, given, args.input, args),
    }),
  ),
  screenPrompt: fromPromise((args) => screenPrompt(args.input, stepOf(args))),
  judgeCall: fromPromise((args) => judgeCall(args.input, stepOf(args))),
  parseOutput: fromPromise((args) => parseOutput(args.input, stepOf(args))),
  consultRules: fromPromise(async (args) => consultRules(args.input, stepOf(args))),
  runJob: fromPromise((args) => runJob(args.input, stepOf(args))),
  verify: fromPromise((args) => verify(args.input, stepOf(args))),
  journal,
  waitFor,
};

function runCall(input: RunToolInput, step: Step, execution: Execution): Promise<RunMemberOutput> {
  const run = (): Promise<RunMemberOutput> => runTool(input, step, execution);
  return step.scope.leads ? untilLeadsSaved(step).then(run) : run();
}

/** Sends the loop an event, and says whether this child was still at work to do so. */
function tell<Event extends { type: string }>(child: AnyActorRef, event: Event): boolean {
  const isAtWork = child.getSnapshot().status === 'active';
  if (isAtWork) parentOf(child)?.send(event);
  return isAtWork;
}
