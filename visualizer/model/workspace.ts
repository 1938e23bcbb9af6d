import type { InspectedEvent } from '../../src/inspect/protocol.js';
import { isRecord, tryParse } from '../../src/internal/json.js';
import { isLoop } from '../../src/machines/is-loop.js';
import type { Command } from '../../src/node/visualizer/commands.js';
import type { Origin } from '../../src/node/visualizer/frames.js';
import { Run } from './run.js';

/** All that the page knows. It is changed in place, since runs are long, and tells React by counting versions. */
export class Workspace {
  readonly runs = new Map<string, Run>();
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
  readonly #nearestRun = new Map<string, Run | undefined>();
  readonly #latestByRunId = new Map<string, Run>();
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
    for (const run of this.runs.values()) run.origin = this.#origins.get(run.rootId);
    this.update({});
  }

  add(events: readonly InspectedEvent[]): void {
    for (const event of events) {
      // A recording may be opened twice, or beside its own live run.
      // A sender that reconnects repeats an event's id under a new session.
      const key = `${event.sessionId} ${event.id}`;
      if (event.id && this.#seen.has(key)) continue;
      this.#seen.add(key);
      if (!this.#events.get(event.rootId)?.push(event)) this.#events.set(event.rootId, [event]);
      if (event.type === '@xstate.actor') this.#introduce(event);
      else this.#pass(event);
    }
    this.update({});
  }

  /** The events of a run's whole tree of actors. */
  eventsOf({ rootId }: Run): InspectedEvent[] {
    return this.#events.get(rootId) ?? [];
  }

  /** The runs as a tree: each is followed by those that it started. */
  list(): Run[] {
    const withChildren = (run: Run): Run[] => [run, ...run.children.flatMap(withChildren)];
    return [...this.runs.values()]
      .filter((run) => !run.parent)
      .flatMap(withChildren)
      .filter((run) => run.steps.length > 0);
  }

  #pass(event: Exclude<InspectedEvent, { type: '@xstate.actor' }>): void {
    const run = this.runs.get(event.sessionId);
    if (!run) return;
    run.add(event);
    const runId = run.isLoop ? run.steps[0]?.context.runId : undefined;
    if (runId === undefined || run.steps.length > 1) return;
    const earlier = this.#latestByRunId.get(runId);
    if (earlier && earlier !== run) earlier.wasResumed = true;
    this.#latestByRunId.set(runId, run);
  }

  #introduce(event: InspectedEvent & { type: '@xstate.actor' }): void {
    // A member's parent is the actor of its call, which is no machine.
    const parent = this.#nearestRun.get(event.parentId ?? '');
    this.#nearestRun.set(event.sessionId, parent);
    const definition = tryParse(event.definition);
    if (!isRecord(definition) || !isRecord(definition.states)) return;
    const run = new Run(event, isLoop(definition), parent);
    run.origin = this.#origins.get(run.rootId);
    run.parent?.children.push(run);
    this.runs.set(run.id, run);
    this.#nearestRun.set(run.id, run);
  }
}
