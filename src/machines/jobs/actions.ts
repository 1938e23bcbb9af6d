import { assertEvent } from 'xstate';
import type { Job } from '../../domain/job.js';
import type { ToolResult } from '../../domain/tool-result.js';
import type { LoopContext } from '../context.js';
import { tellModel } from '../model/actions.js';
import { act, apply, commit, UNCHANGED, type Update } from '../update.js';

const PREFIX = 'job.';

/** Tells the model of the jobs that have ended since it was last called. */
function reportJobs(context: LoopContext): Update {
  const reports = context.jobs.flatMap(({ name, result }) => (result ? [wordReport(name, result)] : []));
  if (reports.length === 0) return UNCHANGED;
  return { set: { jobs: context.jobs.filter(({ result }) => !result), ...tellModel(context, reports.join('\n\n')) } };
}

function wordReport(name: string, { isError, output }: ToolResult): string {
  return `The background job ${JSON.stringify(name)} ${isError ? 'failed' : 'finished'}. Its output:\n${output}`;
}

export const jobsActions = {
  // A spawned actor outlives its state, as a job must, and is stopped with the machine.
  startJob: act(({ context, event, enqueue }) => {
    assertEvent(event, 'startJob');
    const { job } = event;
    commit(context, { set: { jobs: context.jobs.concat(job) }, emit: [{ type: 'jobStarted', ...job }] }, enqueue);
    enqueue.spawnChild('runJob', { id: PREFIX + job.id, input: job });
  }),
  recordJobResult: act(({ context, event, enqueue }) => {
    assertEvent(event, 'xstate.done.actor.job.*');
    const { actorId, output: result } = event;
    const id = actorId.slice(PREFIX.length);
    const at = context.jobs.findIndex((job) => job.id === id);
    const { name } = context.jobs[at] as Job;
    const jobs = context.jobs.with(at, { id, name, result });
    commit(context, { set: { jobs }, emit: [{ type: 'jobResult', id, name, ...result }] }, enqueue);
    enqueue.stopChild(actorId);
  }),
  reportJobs: apply(reportJobs),
  stopJobs: act(({ context, enqueue }) => {
    for (const { id } of context.jobs) enqueue.stopChild(PREFIX + id);
  }),
};
