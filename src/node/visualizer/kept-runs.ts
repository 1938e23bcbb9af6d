import type { InspectedEvent } from '../../inspect/protocol.js';
import { isRecord } from '../../internal/json.js';

/** Finished runs beyond this many are forgotten, oldest first, so that a long-lived server stays small. */
export const MAX_FINISHED_RUNS = 200;

/** The events of one actor that has no parent, and of all below it. */
interface Tree {
  events: InspectedEvent[];
  /** The trees of one run: it has another for each time that it was resumed. */
  run: Set<string>;
  /** The actors that began from a checkpoint, until a snapshot tells which run they go on with. */
  resumers: Set<string>;
  runIds: Set<unknown>;
  isPaused: boolean;
  hasEnded: boolean;
}

/** What a server remembers for pages that join later. A run is kept whole or not at all. */
export class KeptRuns {
  /** How many runs have been forgotten. */
  forgotten = 0;
  readonly #trees = new Map<string, Tree>();
  /** The runs that are neither under way nor paused, in the order of their ending. */
  readonly #finished = new Set<Set<string>>();
  readonly #onForget: (rootId: string) => void;

  constructor(onForget: (rootId: string) => void) {
    this.#onForget = onForget;
  }

  *[Symbol.iterator](): Iterator<InspectedEvent[]> {
    for (const { events } of this.#trees.values()) yield events;
  }

  add(event: InspectedEvent): void {
    const { rootId, sessionId } = event;
    const tree = this.#trees.get(rootId) ?? this.#plant(rootId);
    tree.events.push(event);
    if (event.type === '@xstate.actor' && isResuming(event.snapshot?.input)) tree.resumers.add(sessionId);
    if (event.type !== '@xstate.snapshot') return;
    const { context, value, status } = event.snapshot;
    if (context?.runId !== undefined) {
      if (tree.resumers.delete(sessionId)) this.#join(tree, context.runId);
      tree.runIds.add(context.runId);
    }
    if (sessionId !== rootId) return;
    tree.isPaused = value === 'pending' && context?.runId !== undefined;
    if (status !== 'active') this.end(rootId);
  }

  /** Notes that a tree will have no more steps. */
  end(rootId: string): void {
    const tree = this.#trees.get(rootId);
    if (!tree) return;
    tree.hasEnded = true;
    const latest = this.#trees.get([...tree.run].at(-1) as string) as Tree;
    if (!latest.isPaused && [...tree.run].every((id) => this.#trees.get(id)?.hasEnded)) this.#finished.add(tree.run);
    for (const run of this.#finished) {
      if (this.#finished.size <= MAX_FINISHED_RUNS) return;
      this.#forget(run);
    }
  }

  #plant(rootId: string): Tree {
    const run = new Set([rootId]);
    const tree: Tree = { events: [], run, resumers: new Set(), runIds: new Set(), isPaused: false, hasEnded: false };
    this.#trees.set(rootId, tree);
    return tree;
  }

  #join(tree: Tree, runId: unknown): void {
    const run = [...this.#trees.values()].findLast((each) => each !== tree && each.runIds.has(runId))?.run;
    if (!run) return;
    this.#finished.delete(run);
    for (const rootId of tree.run) (this.#trees.get(rootId) as Tree).run = run.add(rootId);
  }

  #forget(run: Set<string>): void {
    this.#finished.delete(run);
    this.forgotten += 1;
    for (const rootId of run) {
      this.#trees.delete(rootId);
      this.#onForget(rootId);
    }
  }
}

function isResuming(input: unknown): boolean {
  return isRecord(input) && input.checkpoint !== undefined;
}
