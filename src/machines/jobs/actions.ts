import { assertEvent } from 'xstate';
import type { ToolResult } from '../../domain/tool-result.js';
import type { LoopContext } from '../context.js';
import { tellModel } from '../model/actions.js';
import { act, apply, applyOn, commit, UNCHANGED, type Update } from '../update.js';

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
  // A spawned actor outlives its state, as jobs must, and is stopped with the machine.
  startJob: act(({ context, event, self, enqueue }) => {
    assertEvent(event, 'startJob');
    const { job } = event;
    commit(context, { set: { jobs: context.jobs.concat([job]) }, emit: [{ type: 'jobStarted', ...job }] }, enqueue);
    if (self.getSnapshot().children.jobs) enqueue.sendTo('jobs', event);
    else enqueue.spawnChild('superviseJobs', { id: 'jobs' });
  }),
  recordJobResult: applyOn('xstate.done.actor.job', ({ jobs }, { output: job }) => ({
    set: {
      jobs: jobs.with(
        jobs.findIndex(({ id }) => id === job.id),
        job,
      ),
    },
    emit: [{ type: 'jobResult', id: job.id, name: job.name, ...job.result }],
  })),
  reportJobs: apply(reportJobs),
  stopJobs: act(({ enqueue }) => enqueue.stopChild('jobs')),
};
