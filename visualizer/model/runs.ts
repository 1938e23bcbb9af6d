import type { Happening, InspectedEvent, Introduction } from '../../src/inspect/protocol.js';
import { isRestored, runIdAfter } from '../../src/inspect/resumption.js';
import { isRecord, tryParse } from '../../src/internal/json.js';
import { isLoop } from '../../src/machines/is-loop.js';
import { Run } from './run.js';

interface Actor {
  introduction: Introduction;
  /** The nearest machine above it. A member's own parent is the actor of its call. */
  parent?: Actor;
  isLoop: boolean;
  runId?: unknown;
  run?: Run;
  /** Only a loop's first snapshot tells which run it serves, so its events wait until then. */
  held: Happening[];
}

/** Sorts the events of actors into runs. A run that pauses or crashes goes on in a new actor, and stays one run. */
export class Runs {
  /** By the session of each actor that served them. */
  readonly bySession = new Map<string, Run>();
  readonly roots: Run[] = [];
  /** For an actor that is no machine, the nearest one above it. */
  readonly #machines = new Map<string, Actor | undefined>();
  readonly #byRunId = new Map<unknown, Run>();

  add(event: InspectedEvent): void {
    if (event.type === '@xstate.actor') return this.#introduce(event);
    const actor = this.#machines.get(event.sessionId);
    if (actor?.introduction.sessionId !== event.sessionId) return;
    if (actor.isLoop) actor.runId = runIdAfter(event, actor.runId);
    if (!actor.run && event.type !== '@xstate.snapshot') return void actor.held.push(event);
    const run = this.#runOf(actor, this.#resumedBy(actor, event));
    for (const each of [...actor.held.splice(0), event]) run.add(each);
    if (actor.runId !== undefined) this.#byRunId.set(actor.runId, run);
  }

  #introduce(introduction: Introduction): void {
    const parent = this.#machines.get(introduction.parentId ?? '');
    const definition = tryParse(introduction.definition);
    const isMachine = isRecord(definition) && isRecord(definition.states);
    const actor = isMachine ? { introduction, parent, isLoop: isLoop(definition), held: [] } : parent;
    this.#machines.set(introduction.sessionId, actor);
  }

  /** The run that this actor goes on with, as its first snapshot tells. */
  #resumedBy({ introduction, parent, isLoop, run, runId }: Actor, event: Happening): Run | undefined {
    if (run || event.type !== '@xstate.snapshot') return undefined;
    if (!isLoop) return parent?.run?.rules.find(({ name }) => name === introduction.name);
    const earlier = this.#byRunId.get(runId);
    // Two runs may be given one id, and an old checkpoint may be resumed a second time. A crash can lose one reply.
    const lost = Number(earlier?.steps.at(-1)?.context.turns) - Number(event.snapshot.context?.turns);
    return isRestored(introduction, event.snapshot) && lost <= (earlier?.outcome ? 0 : 1) ? earlier : undefined;
  }

  #runOf(actor: Actor, earlier?: Run): Run {
    if (actor.run) return actor.run;
    const parent = actor.parent && this.#runOf(actor.parent);
    actor.run = earlier ?? new Run(actor.introduction, actor.isLoop, parent);
    if (earlier) earlier.resumeIn(actor.introduction);
    else (parent?.children ?? this.roots).push(actor.run);
    this.bySession.set(actor.introduction.sessionId, actor.run);
    return actor.run;
  }
}
