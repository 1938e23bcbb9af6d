import type { Answer, PendingRequest } from '../domain/pending.js';
import type { Limits } from '../providers/limits.js';
import type { Provider } from '../providers/provider.js';
import type { Store } from '../stores/store.js';
import type { ToolIndex } from '../tools/execute.js';
import type { Completion } from '../verifiers/verifier.js';
import type { Hooks } from './hooks.js';
import type { OnMetric } from './metrics.js';

type InlineAnswer = Omit<Answer, 'id'> & { id?: string };

/** Answers a request inline. `signal` fires when the run no longer needs the answer. */
export type WaitFor = (request: PendingRequest, ctx: { signal: AbortSignal }) => InlineAnswer | Promise<InlineAnswer>;

/** The live things that actors work with. They stay in closures, out of context, events and actor input. */
export interface Workbench {
  provider: Provider;
  toolkit: ToolIndex;
  hooks: Hooks;
  verify?: Completion['verify'];
  onMetric?: OnMetric;
  toolTimeoutMs?: number;
  store?: Store;
  waitFor?: WaitFor;
  /** For a member, which has no store: holds its tools back until the runs above it have saved. */
  untilOuterSaved?: () => Promise<unknown>;
  limits: Limits;
  secrets: readonly string[];
}
