import { budgetsPart } from './budgets/context.js';
import { callsPart } from './calls/context.js';
import { compactionPart } from './compaction/context.js';
import { completionPart } from './completion/context.js';
import { fallbacksPart } from './fallbacks/context.js';
import { inboxPart } from './inbox/context.js';
import { jobsPart } from './jobs/context.js';
import { modelPart } from './model/context.js';
import { resumingPart } from './resuming/context.js';
import { savingPart } from './saving/context.js';
import { stoppingPart } from './stopping/context.js';
import { teamPart } from './team/context.js';

/** Every feature's part of the context, in the order in which they are restored. */
export const CONTEXT_PARTS = [
  modelPart,
  fallbacksPart,
  compactionPart,
  completionPart,
  budgetsPart,
  callsPart,
  jobsPart,
  teamPart,
  stoppingPart,
  resumingPart,
  savingPart,
  inboxPart,
] as const;
