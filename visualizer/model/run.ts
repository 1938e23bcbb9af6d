import type { StateValue } from 'xstate';
import type { Outcome } from '../../src/domain/outcome.js';
import type { RunEvent, TranscriptEvent } from '../../src/inspect/follow-loop.js';
import type { ModelCallEvent } from '../../src/inspect/model-calls.js';
import type { Happening, InspectedSnapshot, Introduction } from '../../src/inspect/protocol.js';
import type { RequestsEvent } from '../../src/inspect/requests.js';
import { messageOf } from '../../src/internal/fault.js';
import { isRecord } from '../../src/internal/json.js';
import type { LoopContext } from '../../src/machines/context.js';
import type { LoopEvent } from '../../src/machines/events.js';
import type { Origin } from '../../src/node/visualizer/frames.js';
import type { Message } from '../../src/transcript/message.js';
import { contentOf, textOf } from '../panels/format.js';
import { RequestLog } from './request-log.js';
import { Timeline } from './timeline.js';

/** One snapshot of a run. */
export interface Step {
  at: number;
  /** The step of the parent run that this one followed. */
  parentStep?: number;
  /** The active states, such as `running.vetting`. */
  states: string[];
  status: InspectedSnapshot['status'];
  event: string;
  transitions: string[];
  /** Any machine's context; these fields are a loop's. */
  context: Partial<LoopContext>;
}

export type Emitted = LoopEvent | RunEvent | ModelCallEvent | RequestsEvent | TranscriptEvent;

const UNDER_WAY = ['running', 'pending', 'unfinished'];

/** One run of a machine, over all the actors that served it in turn. Each fact carries the step from which it holds. */
export class Run {
  /** The session of its first actor. */
  readonly id: string;
  readonly children: Run[] = [];
  readonly steps: Step[] = [];
  readonly messages: { step: number; message: Message }[] = [];
  readonly requests = new RequestLog();
  readonly timeline = new Timeline(this.steps);
  /** One for each pause and each ending. */
  readonly outcomes: { step: number; value: Outcome }[] = [];
  /** Each actor's introduction, and the step at which it took over. */
  readonly actors: { step: number; introduction: Introduction }[] = [];
  /** How many events the loop has emitted, apart from messages and streamed text. */
  heard = 0;
  threadId?: string;
  isFork?: boolean;
  /** Whether anything can fail its final reply. A recording of version 1 does not say. */
  isChecked?: boolean;
  /** Absent when no more events will come, as for a recording. */
  origin?: Origin;
  /** Why the events from some point on could not be read. */
  fault?: string;
  /** How many messages the present actor has told of. */
  #told = 0;

  constructor(
    introduction: Introduction,
    /** Another machine may use a loop's words for something else. */
    readonly isLoop: boolean,
    readonly parent?: Run,
  ) {
    this.id = introduction.sessionId;
    this.actors.push({ step: 0, introduction });
  }

  /** Goes on in another actor, as after a pause or a crash. */
  resumeIn(introduction: Introduction): void {
    this.timeline.noteResume();
    this.#told = 0;
    this.actors.push({ step: this.steps.length, introduction });
  }

  get #actor(): Run['actors'][number] {
    return this.actors.at(-1) as Run['actors'][number];
  }

  /** The actor that serves the run now, to which commands go. */
  get sessionId(): string {
    return this.#actor.introduction.sessionId;
  }

  get rootId(): string {
    return this.#actor.introduction.rootId;
  }

  get definition(): string {
    return this.#actor.introduction.definition;
  }

  get name(): string {
    const agent = this.isLoop ? this.steps[0]?.context.agent : undefined;
    return textOf(agent ?? this.#actor.introduction.name);
  }

  /** What it was asked. The messages before that are a thread's, or a given history. */
  get prompt(): string {
    const begun = this.timeline.turns[0]?.spans[0]?.from ?? Infinity;
    return contentOf(
      this.messages.findLast(({ step, message }) => step <= begun && message.role === 'user')?.message.content,
    );
  }

  get root(): Run {
    return this.parent?.root ?? this;
  }

  get rules(): Run[] {
    return this.children.filter((child) => child.isRule);
  }

  get members(): Run[] {
    return this.children.filter((child) => !child.isRule);
  }

  /** The only machines that a loop starts are its members and its rules. */
  get isRule(): boolean {
    return !this.isLoop && this.parent?.isLoop === true;
  }

  get isActive(): boolean {
    return this.steps.at(-1)?.status === 'active';
  }

  /** More of it is yet to be heard. */
  get isLive(): boolean {
    return this.isActive && this.origin !== undefined;
  }

  /** The page can answer or cancel it. */
  get takesCommands(): boolean {
    return this.isActive && this.origin === 'here' && !this.isRule;
  }

  /** Its latest outcome, unless it has gone on since. */
  get outcome(): Run['outcomes'][number] | undefined {
    return this.outcomeAt(this.steps.length - 1);
  }

  outcomeAt(index: number): Run['outcomes'][number] | undefined {
    const outcome = this.outcomes.findLast(({ step }) => step <= index);
    return outcome && this.steps[index]?.states.includes(outcome.value.status) ? outcome : undefined;
  }

  get status(): string {
    return this.statusAt(this.steps.length - 1);
  }

  statusAt(index: number): string {
    const { status = 'active', states = [] } = this.steps[index] ?? {};
    const outcome = this.outcomeAt(index)?.value;
    const doing = this.isLoop && states.includes('pending') ? 'pending' : 'running';
    const own = outcome?.status ?? (status === 'active' ? doing : textOf(status));
    if (index < this.steps.length - 1 || !UNDER_WAY.includes(own)) return own;
    if (this.#isAbandoned) return 'stopped';
    return outcome || this.origin ? own : 'unfinished';
  }

  /** Nothing more is heard of a paused member, so its ending has to be read off its lead. */
  get #isAbandoned(): boolean {
    const { parent } = this;
    if (!parent) return false;
    const [then, now] = [parent.steps[this.steps.at(-1)?.parentStep ?? -1], parent.steps.at(-1)];
    const hasMovedOn = parent.isLoop && !this.isRule && !this.isActive && then?.context.turns !== now?.context.turns;
    return hasMovedOn || !UNDER_WAY.includes(parent.status);
  }

  add(event: Happening): void {
    // An actor that was taken over from may still be winding up.
    if (this.fault || event.sessionId !== this.sessionId) return;
    try {
      if (event.type === '@xstate.snapshot') this.#step(event);
      else if (event.emitted && this.isLoop) this.#hear(event.event as Emitted, Number(event.createdAt));
    } catch (error) {
      this.fault = `The run is shown up to a damaged event, ${textOf(event.id)}: ${messageOf(error)}`;
    }
  }

  #step(event: Happening & { type: '@xstate.snapshot' }): void {
    const { value, status, context } = event.snapshot;
    if (this.isLoop && !isRecord(context)) throw new Error('it has no context.');
    // A retry takes back the results that a stop gave, and a crash can lose a reply.
    if (this.#told > 0) this.messages.splice(this.#told);
    this.steps.push({
      at: Number(event.createdAt),
      parentStep: this.parent && this.parent.steps.length - 1,
      states: pathsOf(value),
      status,
      event: event.event?.type ?? '',
      transitions: event.transitions ?? [],
      context: context ?? {},
    });
    if (this.isLoop) this.timeline.noteStep();
  }

  #hear(event: Emitted, at: number): void {
    const step = this.steps.length - 1;
    if (event.type === 'run') {
      Object.assign(this, { threadId: event.threadId, isChecked: event.isChecked });
      // The actor that resumes a fork does not know it for one.
      this.isFork ??= event.isFork;
    } else if (event.type === 'message') {
      if (!isRecord(event.message)) throw new Error('it has no message.');
      // Each actor tells the whole transcript. A message is sent just before the step that adds it.
      const place = Math.min(event.index, this.messages.length);
      this.#told = place + 1;
      const { step: known, message } = this.messages[place] ?? {};
      const isRetold = known !== undefined && message?.role === event.message.role;
      if (!isRetold) this.messages.splice(place, Infinity, { step: step + 1, message: event.message });
    } else if (event.type === 'modelCall') {
      if (!Array.isArray(event.added)) throw new Error('it has no messages.');
      this.timeline.noteModelCall(event);
    } else {
      if (event.type === 'outcome') {
        if (!isRecord(event.outcome)) throw new Error('it has no outcome.');
        this.outcomes.push({ step, value: event.outcome });
      }
      if (event.type !== 'text' && event.type !== 'reasoning') this.heard += 1;
      this.requests.note(event, step);
      if (event.type !== 'requests') this.timeline.noteEvent(event, at);
    }
  }
}

function pathsOf(value: StateValue | undefined): string[] {
  if (typeof value !== 'object' || value === null) return value ? [value] : [];
  return Object.entries(value).flatMap(([key, child]) => [key, ...pathsOf(child).map((path) => `${key}.${path}`)]);
}
