import type { Job } from '../../domain/job.js';
import { aResult, errorResult } from '../../domain/tool-result.js';
import { exactly, listOf, optional, someText } from '../../internal/check.js';
import type { ContextPart } from '../context.js';

export const LOST = 'The job was lost when its process stopped, so its effect is unknown.';

export interface JobsContext {
  /** Background jobs that the model has not yet heard the end of. */
  jobs: Job[];
}

export const jobsPart: ContextPart<JobsContext, JobsContext> = {
  fresh: () => ({ jobs: [] }),
  stored: { jobs: listOf(exactly({ id: someText, name: someText, result: optional(aResult) })) },
  restore: ({ jobs }) => ({ jobs: jobs.map((job) => ({ result: errorResult(LOST), ...job })) }),
};
