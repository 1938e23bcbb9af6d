import type { Interruption } from '../domain/tool-result.js';
import type { Check } from '../internal/check.js';
import type { Opaque } from '../internal/opaque.js';
import type { OpenReply, Transcript } from '../transcript/log.js';
import type { BudgetsContext } from './budgets/context.js';
import type { CallsContext } from './calls/context.js';
import type { CompactionContext } from './compaction/context.js';
import type { CompletionContext } from './completion/context.js';
import type { FallbacksContext } from './fallbacks/context.js';
import type { InboxContext } from './inbox/context.js';
import type { JobsContext } from './jobs/context.js';
import type { ModelContext } from './model/context.js';
import type { ResumingContext } from './resuming/context.js';
import type { RulesContext } from './rules/context.js';
import type { SavingContext } from './saving/context.js';
import type { RunScope } from './scope.js';
import type { StoppingContext } from './stopping/context.js';
import type { TeamContext } from './team/context.js';

/** All that a run knows. It is plain JSON: keys, clients and functions are hidden in `scope`. */
export interface LoopContext
  extends Transcript,
    ModelContext,
    FallbacksContext,
    CompactionContext,
    CallsContext,
    CompletionContext,
    BudgetsContext,
    InboxContext,
    JobsContext,
    TeamContext,
    RulesContext,
    SavingContext,
    ResumingContext,
    StoppingContext {
  agent: string;
  runId: string;
  scope: Opaque<RunScope>;
}

/** Where a restored run goes on: the reply whose calls lack results, if any, and what interrupted those that ran. */
export type Resumption = { open?: OpenReply; interrupted: Interruption };

/** A feature's part of the context, and its stored form. */
export interface ContextPart<Own, Saved = Partial<Own>> {
  /** Its fields as a run begins. */
  fresh: (scope: RunScope) => Own;
  /** Its fields in a checkpoint. Each is the context's field of that name, unless `save` and `restore` say otherwise. */
  stored: Record<string, Check>;
  save?: (context: LoopContext, now: number) => Partial<Saved>;
  /** Its context already has every stored field. */
  restore?: (saved: Saved, context: LoopContext, resumption: Resumption) => Partial<LoopContext>;
}
