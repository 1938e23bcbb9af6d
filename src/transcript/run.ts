import type { ToolCallRecord } from '../domain/outcome.js';
import { copy } from '../internal/json.js';
import { withLazyFields } from '../internal/lazy-fields.js';
import { recordOf, type Transcript } from './log.js';
import type { Message } from './message.js';

/**
 * Declare the type of your `context` here, once, and it reaches every callback.
 *
 * @example
 * declare module 'loopchart' {
 *   interface Register {
 *     context: { user: User; db: Database };
 *   }
 * }
 */
export interface Register {}

/** The type of `context`: what {@link Register} declares, and otherwise `unknown`. */
export type RunContext = Register extends { context: infer Context } ? Context : unknown;

/** What a callback knows of the run that calls it. To change it has no effect on the run. */
export interface Run {
  readonly runId: string;
  readonly threadId?: string;
  /** The `context` option. It is never stored, inspected or sent to the model. */
  readonly context: RunContext;
  /** The whole conversation so far. */
  readonly messages: readonly Message[];
  /** The conversation's finished calls, as they finished. Denied and invalid ones are among them, as errors. */
  readonly calls: readonly ToolCallRecord[];
}

/** Most callbacks read neither list, so each is copied only when it is read. */
export function toRun(
  { runId, threadId, context }: Pick<Run, 'runId' | 'threadId'> & { context?: RunContext },
  { log, messages }: Pick<Transcript, 'log' | 'messages'> = { log: [], messages: [] },
): Run {
  const names = threadId === undefined ? { runId, context } : { runId, threadId, context };
  return withLazyFields(names, {
    messages: () => copy(messages),
    calls: () => copy(log.flatMap((entry) => (entry.type === 'result' ? recordOf(entry) : []))),
  }) as Run;
}
