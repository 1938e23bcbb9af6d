import type { Outcome } from '../domain/outcome.js';
import type { RunContext } from '../transcript/run.js';
import type { Entry } from './entries.js';
import type { Folded, Rest, SavedInput } from './folded.js';
import type { Settings } from './options.js';
import type { Replica } from './replica.js';
import { commonContext } from './senders.js';
import { Silence } from './silence.js';
import { ThreadError } from './thread-error.js';
import { Worker } from './worker.js';

/** What a caller waits for. */
export interface Errand {
  folded: Folded;
  /** The inputs that the caller runs as soon as they are next. */
  inputs: readonly SavedInput[];
  /** Where the run came to rest with all that the caller wants, once it has. */
  rest: () => Rest | undefined;
  /** The context that the caller gave for the run as it stood, which had taken the messages up to `took`. */
  forRun?: { context?: RunContext; took: number };
  /** It takes the lease at once, whoever holds it. */
  takesOver?: boolean;
}

/**
 * Waits for an errand's outcome, and is the thread's worker whenever it is its turn. Each caller runs its own input,
 * since it alone has the context for it. It takes the work of others only when they have fallen silent.
 */
export async function takeTurns(replica: Replica, settings: Settings, errand: Errand): Promise<Outcome | Rest> {
  const { folded, inputs, forRun } = errand;
  const silence = new Silence(folded, settings);
  const dead = new Set<string | undefined>();
  let { takesOver } = errand;

  const isTurn = (): boolean => {
    const { lease, next } = folded;
    if (takesOver || folded.isAbandoned || silence.hasLapsed) return true;
    // A process that has fallen silent once gets only a few looks at the store in which to come back.
    return !lease && (!next || inputs.includes(next) || (dead.has(next.by) && silence.ms >= 3 * settings.pollMs));
  };
  const begin = (): Worker => {
    const isForRun = forRun?.context !== undefined && forRun.took === folded.took && folded.next?.type !== 'message';
    return new Worker(replica, settings, isForRun ? forRun.context : commonContext(folded.served));
  };
  const claim = (now: Folded): Entry | undefined => {
    if (now !== folded || errand.rest() || !isTurn()) return undefined;
    if (silence.hasLapsed) dead.add((folded.lease ?? folded.next)?.by);
    return { type: 'lease', by: replica.by, ms: settings.leaseMs };
  };

  for (let rest = errand.rest(); ; rest = errand.rest()) {
    if (rest) return rest;
    if (replica.folded !== folded) throw new ThreadError('deleted', `The thread "${replica.id}" was deleted.`);
    if (!isTurn()) {
      await silence.during(replica.changed(settings.pollMs));
      continue;
    }
    const worker = await replica.append(settings.agent, claim, begin);
    takesOver = false;
    const ending = await worker?.work();
    if (!ending) continue;
    // With no rest, the store has failed. The run is left for a later caller, and this one hears why.
    if (!ending.rest || ending.rest === errand.rest()) return ending.outcome;
  }
}
