import type { InspectedEvent } from '../../src/inspect/protocol.js';
import type { Command } from '../../src/node/visualizer/commands.js';
import type { Origin } from '../../src/node/visualizer/frames.js';
import type { Run } from './run.js';
import { Runs } from './runs.js';

/** All that the page knows. It is changed in place, since runs are long, and tells React by counting versions. */
export class Workspace {
  readonly #runs = new Runs();
  /** By the session of each actor that served them. */
  readonly runs: ReadonlyMap<string, Run> = this.#runs.bySession;
  /** Sends a command to a live run. Absent when there is no server. */
  send?: (command: Command) => void;
  hostedInspectorUrl = 'https://stately.ai/inspect';
  notice = '';
  /** The run that was opened last, which the page should show. */
  openedId?: string;
  /** The recording that is being opened, and the share of it that is done. */
  loading?: { name: string; share: number };
  #version = 0;
  #origins = new Map<string, Origin>();
  readonly #events = new Map<string, InspectedEvent[]>();
  readonly #seen = new Set<string>();
  readonly #listeners = new Set<() => void>();

  readonly version = (): number => this.#version;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  update(fields: Partial<Pick<Workspace, 'send' | 'hostedInspectorUrl' | 'notice' | 'openedId' | 'loading'>>): void {
    Object.assign(this, fields);
    this.#version += 1;
    for (const listener of this.#listeners) listener();
  }

  trace(origins: [string, Origin][]): void {
    this.#origins = new Map(origins);
    this.add([]);
  }

  add(events: readonly InspectedEvent[]): void {
    for (const event of events) {
      // A recording may be opened twice, or beside its own live run.
      // A sender that reconnects repeats an event's id under a new session.
      const key = `${event.sessionId} ${event.id}`;
      if (event.id && this.#seen.has(key)) continue;
      this.#seen.add(key);
      if (!this.#events.get(event.rootId)?.push(event)) this.#events.set(event.rootId, [event]);
      this.#runs.add(event);
    }
    for (const run of this.runs.values()) run.origin = this.#origins.get(run.rootId);
    this.update({});
  }

  /** The events of a run's whole tree of actors, over all of its pauses. */
  eventsOf({ root }: Run): InspectedEvent[] {
    const actors = familyOf(root).flatMap((run) => run.actors);
    const rootIds = new Set(actors.map(({ introduction }) => introduction.rootId));
    return [...rootIds].flatMap((rootId) => this.#events.get(rootId) ?? []);
  }

  /** The runs in the order of their starts, but with a thread's together, and each followed by its members. */
  list(): Run[] {
    const groups = new Map<unknown, Run[]>();
    for (const run of this.#runs.roots)
      groups.set(run.threadId ?? run, [...(groups.get(run.threadId ?? run) ?? []), run]);
    return [...groups.values()]
      .flat()
      .flatMap(familyOf)
      .filter((run) => run.steps.length > 0);
  }
}

function familyOf(run: Run): Run[] {
  return [run, ...run.members.flatMap(familyOf)];
}
