import type { GuardArgs } from './guard-args.js';

export const jobsGuards = {
  haveJobsEnded: ({ context }: GuardArgs): boolean => !context.jobs.findLast((job) => !job.result),
};
