import type { Job } from '../../domain/job.js';
import type { ToolResult } from '../../domain/tool-result.js';
import type { LoopContext } from '../context.js';
import { UNCHANGED, type Update } from './update.js';

export function recordJob({ jobs }: LoopContext, job: Job): Update {
  return { set: { jobs: [...jobs, job] }, emit: [{ type: 'jobStarted', ...job }] };
}

export function recordJobResult({ jobs }: LoopContext, { id, name }: Job, result: ToolResult): Update {
  return {
    set: { jobs: jobs.map((job) => (job.id === id ? { id, name, result } : job)) },
    emit: [{ type: 'jobResult', id, name, ...result }],
  };
}

/** Tells the model of the jobs that have ended since its last request. */
export function reportJobs({ jobs, messages }: LoopContext): Update {
  const reports = jobs.flatMap(({ name, result }) => (result ? [wordReport(name, result)] : []));
  if (reports.length === 0) return UNCHANGED;
  const content = reports.join('\n\n').toWellFormed();
  return { set: { jobs: jobs.filter(({ result }) => !result), messages: [...messages, { role: 'user', content }] } };
}

function wordReport(name: string, { isError, output }: ToolResult): string {
  return `The background job ${JSON.stringify(name)} ${isError ? 'failed' : 'finished'}. Its output:\n${output}`;
}
