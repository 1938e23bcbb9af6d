import type { InspectedEvent, Introduction } from '../../inspect/protocol.js';
import { isRestored, runIdAfter } from '../../inspect/resumption.js';

/** Finished runs beyond this many are forgotten, oldest first, so that a long-lived server stays small. */
export const MAX_FINISHED_RUNS = 200;

/** The events of one actor that has no parent, and of all below it. */
class Tree {
  readonly events: InspectedEvent[] = [];
  /** The trees of its run, which has another for each time that it was resumed. */
  run = new Set<Tree>([this]);
  /** By session, the actors that have had no snapshot yet. */
  readonly starting = new Map<string, Introduction>();
  /** By session, the run that each loop serves. */
  readonly runIds = new Map<string, unknown>();
  isPaused = false;
  hasEnded = false;

  constructor(readonly rootId: string) {}
}

/** What a server remembers for pages that join later. A run is kept whole or not at all. */
export class KeptRuns {
  /** How many runs have been forgotten. */
  forgotten = 0;
  readonly #trees = new Map<string, Tree>();
  /** The runs that are neither under way nor paused, in the order of their ending. */
  readonly #finished = new Set<Set<Tree>>();
  readonly #onForget: (rootId: string) => void;

  constructor(onForget: (rootId: string) => void) {
    this.#onForget = onForget;
  }

  *[Symbol.iterator](): Iterator<InspectedEvent[]> {
    for (const { events } of this.#trees.values()) yield events;
  }

  add(event: InspectedEvent): void {
    const { rootId, sessionId } = event;
    const tree = this.#trees.get(rootId) ?? new Tree(rootId);
    this.#trees.set(rootId, tree);
    tree.events.push(event);
    if (event.type === '@xstate.actor') return void tree.starting.set(sessionId, event);
    const runId = runIdAfter(event, tree.runIds.get(sessionId));
    if (runId !== undefined) tree.runIds.set(sessionId, runId);
    if (event.type !== '@xstate.snapshot') return;
    const introduction = tree.starting.get(sessionId);
    tree.starting.delete(sessionId);
    if (introduction && isRestored(introduction, event.snapshot)) this.#join(tree, runId);
    if (sessionId !== rootId) return;
    tree.isPaused = event.snapshot.value === 'pending' && runId !== undefined;
    if (event.snapshot.status !== 'active') this.end(rootId);
  }

  /** Notes that a tree will have no more steps. */
  end(rootId: string): void {
    const tree = this.#trees.get(rootId);
    if (!tree) return;
    tree.hasEnded = true;
    const parts = [...tree.run];
    if (!parts.at(-1)?.isPaused && parts.every(({ hasEnded }) => hasEnded)) this.#finished.add(tree.run);
    for (const run of this.#finished) if (this.#finished.size > MAX_FINISHED_RUNS) this.#forget(run);
  }

  #join(tree: Tree, runId: unknown): void {
    const isEarlier = (each: Tree): boolean => each !== tree && [...each.runIds.values()].includes(runId);
    const run = [...this.#trees.values()].findLast(isEarlier)?.run;
    if (!run) return;
    this.#finished.delete(run);
    for (const part of tree.run) part.run = run.add(part);
  }

  #forget(run: Set<Tree>): void {
    this.#finished.delete(run);
    this.forgotten += 1;
    for (const { rootId } of run) {
      this.#trees.delete(rootId);
      this.#onForget(rootId);
    }
  }
}
