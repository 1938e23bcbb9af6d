import { type CallbackActorLogic, fromCallback } from 'xstate';
import { toFault } from '../internal/fault.js';
import { scrubFault } from '../internal/secrets.js';
import type { JournalCommand } from '../machines/actor-types.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import { entryBetween, loadRun } from '../stores/entries.js';
import { inTime } from '../stores/in-time.js';
import type { Store } from '../stores/store.js';
import type { Workbench } from './workbench.js';

/**
 * Writes a run's checkpoints to the store, one at a time and in order, and tells the chart of each.
 * It outlives every state, so that a write which a cancel overtakes is still counted.
 */
export function journal({
  store,
  secrets,
}: Pick<Workbench, 'store' | 'secrets'>): CallbackActorLogic<JournalCommand, { seq: number }> {
  return fromCallback(({ input, receive, sendBack }) => {
    let written: Checkpoint | undefined;
    let { seq } = input;
    let writes = Promise.resolve(true);

    const write = async ({ checkpoint, status }: JournalCommand): Promise<boolean> => {
      const { runId, agent } = checkpoint;
      try {
        // A checkpoint from a snapshot may be ahead of the store, so only the store can say what is new.
        if (seq > 0) written ??= (await loadRun(store as Store, runId)) as Checkpoint | undefined;
        const entry = { runId, agent, status, seq, data: entryBetween(written, checkpoint, seq) };
        if ((await inTime((store as Store).append(entry))) !== true) throw conflict(runId, seq);
      } catch (error) {
        sendBack({ type: 'saveFailed', error: scrubFault(toFault(error), secrets) });
        return false;
      }
      written = checkpoint;
      seq += 1;
      sendBack({ type: 'saved' });
      return true;
    };

    receive((command) => {
      writes = writes.then((isSound) => isSound && write(command));
    });
  });
}

function conflict(runId: string, seq: number): Error {
  const message =
    seq === 0
      ? `conflict: the store already has a run "${runId}"`
      : `conflict: the run "${runId}" was taken over by another resume, or deleted`;
  return Object.assign(new Error(message), { name: 'ConflictError', code: 'conflict' });
}
