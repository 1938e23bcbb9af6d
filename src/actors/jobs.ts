import { type AnyActorRef, createActor, fromCallback } from 'xstate';
import type { Job } from '../domain/job.js';
import { capped, errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { aFunction, someText } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { randomId } from '../internal/random-id.js';
import { scrub } from '../internal/secrets.js';
import type { LoopActors } from '../machines/actor-types.js';
import { LOST } from '../machines/jobs/context.js';
import { machineOf, parentOf, stopActor } from '../machines/xstate-internals.js';
import type { ToolContext } from '../tools/define-tool.js';
import type { Step } from './services.js';
import { contextAbove } from './step.js';

/** A call's `ctx.background`. `announce` says whether the chart took the job, which it does while the call runs. */
export function jobStarter(
  callKey: string,
  { scope, secrets }: Step,
  announce: (job: Job) => boolean,
): ToolContext['background'] {
  return (name, work) => {
    someText(name, 'background: name');
    aFunction(work, 'background: work');
    const job = { id: `${callKey}.${randomId().slice(0, 8)}`, name: scrub(name, secrets) };
    scope.jobs.set(job.id, work);
    if (announce(job)) return;
    scope.jobs.delete(job.id);
    throw new Error(`The job "${job.name}" was not started; call ctx.background before the tool returns.`);
  };
}

/**
 * Starts an actor for each job, which reports straight to the loop, and stops those that are left when it is stopped
 * itself. The loop could spawn them, but XState copies its record of all children whenever one starts or stops.
 */
export const superviseJobs: LoopActors['superviseJobs'] = fromCallback(({ self, receive }) => {
  const loop = parentOf(self) as AnyActorRef;
  const logic = machineOf(loop)?.implementations.actors.runJob as LoopActors['runJob'];
  const running = new Set<AnyActorRef>();
  const start = (job: Job): void => {
    // All share one id, since a chart remembers each type of event that it has seen for as long as it lives.
    const actor = createActor(logic, { id: 'job', src: 'runJob', parent: loop, input: job });
    running.add(actor);
    actor.subscribe({ complete: () => running.delete(actor) });
    actor.start();
  };
  for (const job of contextAbove(self).jobs) if (!job.result) start(job);
  receive(({ job }) => start(job));
  return () => running.forEach(stopActor);
});

export async function runJob({ id }: Job, { scope, services, secrets, signal }: Step): Promise<ToolResult> {
  const work = scope.jobs.get(id);
  // The work is taken once, so a revived actor finds none.
  if (!work || !scope.jobs.delete(id)) return errorResult(LOST);
  let result: ToolResult;
  try {
    result = toToolResult(await work(signal));
  } catch (error) {
    result = errorResult(messageOf(error));
  }
  return capped(scrub(result, secrets), services.limits.maxToolResultChars);
}
