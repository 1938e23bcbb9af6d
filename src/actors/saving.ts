import { type CallbackActorLogic, type EventObject, fromCallback } from 'xstate';
import { isSaving, statusOf } from '../guards/saving.js';
import { safeFault } from '../internal/secrets.js';
import type { LoopContext } from '../machines/context.js';
import { checkpointOf, type SavedRun } from '../machines/saving/to-checkpoint.js';
import { policyIn, scopeOf } from '../machines/scope.js';
import { parentOf } from '../machines/xstate-internals.js';
import { CHECKPOINT_VERSION } from '../stores/checkpoint.js';
import { type Changes, changesBetween, foldEntries, toEntry } from '../stores/entries.js';
import { inTime } from '../stores/in-time.js';
import type { Store } from '../stores/store.js';
import { contextAbove } from './step.js';

type Snapshot = { context: LoopContext; hasTag(tag: string): boolean };

/**
 * Follows the loop, writes whatever has changed, and tells the chart which revision the store has. Changes that come
 * during a write go into the next one together. It outlives every state, so a write that a cancel overtakes counts.
 */
export const journal: CallbackActorLogic<EventObject> = fromCallback(({ self, sendBack }) => {
  const { seq: first } = contextAbove(self);
  const scope = scopeOf(contextAbove(self));
  const { policy, services, stored } = scope;
  const store = services?.store as Store;
  const at = (scope.journal ??= { first, seq: first, written: stored?.run, isBusy: false });

  const write = async (context: LoopContext): Promise<void> => {
    const { runId, agent, revision } = context;
    const checkpoint = checkpointOf(context);
    const { seq } = at;
    const isFirst = seq === at.first;
    // A checkpoint from a snapshot may be ahead of the store, so only the store can say what is new.
    if (isFirst && seq > 0 && !stored) at.written = await storedRun(store, runId);
    // Only a `retry` writes to a run that has stopped.
    const kept = isFirst && at.written?.runId === runId ? at.written.unclosed?.logLength : undefined;
    const changes = changesBetween(at.written, checkpoint, kept);
    // The first write takes the run over, so it is made even if it says nothing.
    if (isFirst || isNews(changes)) {
      const entry = { runId, agent, status: statusOf(context), seq, data: toEntry(seq, changes) };
      if ((await inTime(store.append(entry))) !== true) throw conflict(runId, seq);
      at.written = checkpoint;
      at.seq += 1;
    }
    at.isBusy = false;
    sendBack({ type: 'saved', revision, seq: at.seq });
  };

  const subscription = parentOf(self)?.subscribe({
    next(snapshot: Snapshot) {
      if (at.isBusy || !isSaving(snapshot.context) || isResting(snapshot) || snapshot.hasTag('repeatable')) return;
      at.isBusy = true;
      write(snapshot.context).catch((error: unknown) =>
        sendBack({ type: 'saveFailed', error: safeFault(error, policy.secrets) }),
      );
    },
    error() {},
  });
  return () => subscription?.unsubscribe();
});

/** What the next entry can build on. An older version cannot be built on, so that run is written whole, once. */
async function storedRun(store: Store, runId: string): Promise<SavedRun | undefined> {
  const run = foldEntries(await inTime(store.load(runId)), runId);
  return run.version === CHECKPOINT_VERSION ? (run as unknown as SavedRun) : undefined;
}

/** That time has passed is not worth a write. */
function isNews({ log, patch }: Changes): boolean {
  if (log || !patch) return log !== undefined;
  return !('fields' in patch) || Object.keys(patch.fields).some((field) => field !== 'wallMs');
}

/** A write while the run rests would make the checkpoint that it has announced stale. */
function isResting({ context }: Snapshot): boolean {
  return context.workingSince === null && !policyIn(context).shape.waitsInline;
}

function conflict(runId: string, seq: number): Error {
  const message =
    seq === 0
      ? `conflict: the store already has a run "${runId}"`
      : `conflict: the run "${runId}" was taken over by another resume, or deleted`;
  return Object.assign(new Error(message), { name: 'ConflictError', code: 'conflict' });
}
