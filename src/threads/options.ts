import type { WithRun } from '../actors/hooks.js';
import type { Outcome } from '../domain/outcome.js';
import { aDuration, anIntegerFrom, anObject, anything, type Check, oneOf, shape, someText } from '../internal/check.js';
import type { Assembly } from '../runtime/assemble.js';
import type { AgentDefinition } from '../runtime/spec.js';
import { type AgentOptions, assembleWhole } from '../runtime/whole-spec.js';
import type { Store } from '../stores/store.js';
import type { Prompt } from '../transcript/prompt.js';
import type { RunContext } from '../transcript/run.js';

/** An agent's options, and what a thread adds to them. */
export interface ThreadOptions extends AgentOptions<WithRun> {
  /** Where the thread is kept. It needs only `append` and `load`. */
  store: Store;
  /** How long a worker may be silent before another process takes its thread; 30,000 by default. */
  leaseMs?: number;
  /** How often a process that works, waits or watches looks for what others have added; 250 by default. */
  pollMs?: number;
  /** The longest message, as JSON and with its attachments; 4 Mi by default. */
  maxMessageChars?: number;
}

/** What holds for one message. */
export interface SendOptions {
  /** Names the message, so that sending it again delivers nothing and gives the same outcome. */
  id?: string;
  /** What to do while a run is under way: wait for it, which is the default, join it, or throw. */
  whenBusy?: 'queue' | 'steer' | 'reject';
  /** The `context` for this message, in place of the thread's. No other sender's message is run with it. */
  context?: RunContext;
}

/** What holds for the run that is answered. */
export interface ThreadAnswerOptions {
  /** The `context` that the run goes on with, in place of the thread's. */
  context?: RunContext;
}

/** How a thread is resumed. */
export interface ThreadResumeOptions {
  /** With false, a live worker or sender keeps its work, and only what is stalled is picked up. */
  takeOver?: boolean;
  /** The `context` for the run that is under way or pending, in place of the thread's. Queued messages do not get it. */
  context?: RunContext;
}

export const someSendOptions: Check = shape({
  id: someText,
  whenBusy: oneOf(['queue', 'steer', 'reject']),
  context: anything,
});

/** A thread's options, checked and with their defaults. */
export interface Settings
  extends Required<Pick<ThreadOptions, 'store' | 'leaseMs' | 'pollMs' | 'maxMessageChars'>>,
    Pick<ThreadOptions, 'inspect' | 'stream'> {
  agent: string;
  threadId: string;
  assembly: Assembly;
  send: (prompt: Prompt, options: SendOptions) => Promise<Pick<Outcome, 'cause' | 'stoppedBy'>>;
}

export function withContext(settings: Settings, context?: RunContext): Settings {
  return context === undefined ? settings : { ...settings, assembly: { ...settings.assembly, context } };
}

export function settingsOf(agent: AgentDefinition, threadId: string, given: ThreadOptions): Omit<Settings, 'send'> {
  someText(threadId, "The thread's id");
  anObject(given, 'options');
  const { leaseMs = 30_000, pollMs = 250, maxMessageChars = 4 * 2 ** 20, ...options } = given;
  const { store, inspect, stream } = options;
  if (store === undefined) throw new TypeError('A thread needs options.store; give it one, such as memoryStore().');
  aDuration(leaseMs, 'options.leaseMs');
  aDuration(pollMs, 'options.pollMs');
  anIntegerFrom(1)(maxMessageChars, 'options.maxMessageChars');
  const assembly = assembleWhole(agent, { ...options, compaction: options.compaction ?? true });
  const timing = { leaseMs, pollMs: Math.min(pollMs, leaseMs / 8) };
  return { agent: agent.name, threadId, assembly, store, inspect, stream, maxMessageChars, ...timing };
}
