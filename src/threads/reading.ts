import { parseOutput } from '../actors/completion.js';
import { stepIn } from '../actors/step.js';
import type { Outcome } from '../domain/outcome.js';
import type { PendingRequest } from '../domain/pending.js';
import { copy, defined } from '../internal/json.js';
import type { LoopContext } from '../machines/context.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { outputOf, runIn, scopeOf } from '../machines/scope.js';
import { initialContext } from '../machines/starting/initial-context.js';
import { resultSoFar } from '../machines/stopping/outcome.js';
import { type LogEntry, readLog } from '../transcript/log.js';
import { isSystem, type Message } from '../transcript/message.js';
import type { Prompt } from '../transcript/prompt.js';
import type { ThreadOutcome } from './events.js';
import type { Folded, Rest } from './folded.js';
import type { Settings } from './options.js';
import { msToLapse } from './silence.js';

/** A message of the log, and who wrote it. A person's has the `id` that it was sent with. */
export type ThreadMessage = Message & { by: 'person' | 'model' | 'tool' | 'loop'; id?: string };

/** How a thread stands. */
export interface ThreadState {
  /** `stalled` is work whose process gave up, or has been silent for `leaseMs`. The next `send` or `resume` picks it up. */
  status: 'idle' | 'running' | 'pending' | 'stalled';
  /** The requests that can be answered. */
  requests: PendingRequest[];
  /** The messages that are saved, and wait for a run. */
  queued: { id: string; prompt: Prompt }[];
  /** The number of the latest saved event. `watch({ after: seq })` gives what is new. */
  seq: number;
  /** The latest run. `watch({ after })` gives it from its first event. */
  run?: { runId: string; after: number };
}

const AUTHORS: Partial<Record<LogEntry['type'], ThreadMessage['by']>> = {
  prompt: 'person',
  reply: 'model',
  result: 'tool',
};

export function stateOf(folded: Folded, leaseMs: number): ThreadState {
  folded.check();
  const { requests, queue, events, run, runAfter } = folded;
  return defined({
    status: statusOf(folded, leaseMs),
    requests: copy(requests),
    queued: queue.map(({ id, prompt }) => ({ id, prompt: copy(prompt) })),
    seq: events.at(-1)?.seq ?? 0,
    run: run && { runId: run.runId, after: runAfter },
  });
}

export function statusOf(folded: Folded, leaseMs: number): ThreadState['status'] {
  if (!folded.isBusy) return folded.isPaused ? 'pending' : 'idle';
  return folded.isAbandoned || msToLapse(folded, leaseMs) <= 0 ? 'stalled' : 'running';
}

export function messagesOf(folded: Folded): ThreadMessage[] {
  folded.check();
  const { log } = folded;
  const entries = new Map<Message, LogEntry>(
    log.flatMap((entry) => ('message' in entry ? [[entry.message, entry]] : [])),
  );
  const { transcript, open } = readLog(log);
  const early = [...(open?.results.values() ?? [])].map(({ message }) => message);
  return [...transcript.messages, ...early]
    .filter((message) => !isSystem(message))
    .map((message) => {
      const entry = entries.get(message);
      const id = entry?.type === 'prompt' ? entry.id : undefined;
      return defined({ by: (entry && AUTHORS[entry.type]) ?? 'loop', id, ...copy(message) });
    });
}

/** A checkpoint with a log of its own, for a journal that counts its writes from here. */
export function checkpointAt(run: SavedRun, logLength?: number): SavedRun {
  return { ...run, log: run.log.slice(0, logLength), seq: 0 };
}

/** The chart's context for a saved run. It throws if this process could not go on with that run. */
export function restore(checkpoint: SavedRun, { assembly, threadId }: Settings): LoopContext {
  return initialContext({ checkpoint }, { ...assembly, threadId, checked: checkpoint });
}

/** The same outcome, whether this process saw it at first hand or reads it from the thread. */
export async function outcomeOf(ending: Outcome | Rest, settings: Settings): Promise<ThreadOutcome> {
  if ('status' in ending) {
    const { checkpoint: _, ...outcome } = ending;
    return outcome;
  }
  const context = restore(checkpointAt(ending.run, ending.logLength), settings);
  const { outcome } = ending;
  const scope = scopeOf(context);
  // The store has only the JSON image of what the schema made, such as a Date.
  if ('output' in outcome && settings.assembly.policy.shape.hasOutput) {
    await parseOutput(context, stepIn(scope, runIn(context), new AbortController().signal));
  }
  const output = 'output' in outcome && { output: outputOf(scope, outcome.output) };
  return copy({ ...outcome, ...output, result: { ...resultSoFar(context, outcome.status), ...output } });
}
