import type { StateValue } from 'xstate';
import type { Outcome } from '../../src/domain/outcome.js';
import type { PendingRequest } from '../../src/domain/pending.js';
import type { InspectedEvent, InspectedSnapshot } from '../../src/inspect/protocol.js';
import { messageOf } from '../../src/internal/fault.js';
import { isRecord } from '../../src/internal/json.js';
import type { LoopContext } from '../../src/machines/context.js';
import type { LoopEvent } from '../../src/machines/events.js';
import type { Origin } from '../../src/node/visualizer/frames.js';
import type { Message } from '../../src/transcript/message.js';
import { textOf } from '../panels/format.js';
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

export type Emitted = LoopEvent | { type: 'message'; index: number; message: Message };

/** One actor of a machine, over time. Each fact carries the step from which it holds. */
export class Run {
  readonly id: string;
  /** The actor that serves the run now, to which commands go. */
  sessionId: string;
  readonly rootId: string;
  readonly definition: string;
  readonly children: Run[] = [];
  readonly steps: Step[] = [];
  readonly messages: { step: number; message: Message }[] = [];
  /** What the loop emitted, apart from messages and streamed text, with the step that it followed. */
  readonly heard: { step: number; at: number; event: LoopEvent }[] = [];
  readonly requests = new Map<string, PendingRequest>();
  readonly timeline = new Timeline(this.steps);
  outcome?: { step: number; value: Outcome };
  /** Absent when no more events will come, as for a recording. */
  origin?: Origin;
  /** A later actor went on from where this one paused. */
  wasResumed = false;
  /** Why the events from some point on could not be read. */
  fault?: string;
  readonly #actorName: string;

  constructor(
    event: InspectedEvent & { type: '@xstate.actor' },
    /** Another machine may use a loop's words for something else. */
    readonly isLoop: boolean,
    readonly parent?: Run,
  ) {
    this.id = event.sessionId;
    this.sessionId = event.sessionId;
    this.rootId = event.rootId;
    this.definition = event.definition;
    this.#actorName = event.name;
  }

  get name(): string {
    const agent = this.isLoop ? this.steps[0]?.context.agent : undefined;
    return textOf(agent ?? this.#actorName);
  }

  get isActive(): boolean {
    return this.steps.at(-1)?.status === 'active';
  }

  /** The page can answer or cancel it. */
  get takesCommands(): boolean {
    return this.isActive && this.origin === 'here' && !this.isRule;
  }

  /** The only machines that a loop starts are its members and its rules. */
  get isRule(): boolean {
    return !this.isLoop && this.parent?.isLoop === true;
  }

  get rules(): Run[] {
    return this.children.filter((child) => child.isRule);
  }

  get members(): Run[] {
    return this.children.filter((child) => !child.isRule);
  }

  get status(): string {
    return this.statusAt(this.steps.length - 1);
  }

  statusAt(index: number): string {
    const status = this.#ownStatusAt(index);
    if (index < this.steps.length - 1) return status;
    if (status === 'pending' && this.wasResumed) return 'resumed';
    return status === 'running' && !this.origin ? 'unfinished' : status;
  }

  #ownStatusAt(index: number): string {
    const step = this.steps[index];
    if (this.outcome && this.outcome.step <= index && step?.states.includes(this.outcome.value.status))
      return this.outcome.value.status;
    if (this.isLoop && step?.states.includes('pending')) return 'pending';
    return step?.status === 'active' ? 'running' : textOf(step?.status ?? 'running');
  }

  add(event: Exclude<InspectedEvent, { type: '@xstate.actor' }>): void {
    try {
      if (!this.fault) this.#read(event);
    } catch (error) {
      this.fault = `The run is shown up to a damaged event, ${textOf(event.id)}: ${messageOf(error)}`;
    }
  }

  #read(event: Exclude<InspectedEvent, { type: '@xstate.actor' }>): void {
    const at = Number(event.createdAt);
    if (event.type === '@xstate.event') {
      if (event.emitted && this.isLoop) this.#hear(event.event as Emitted, at);
      return;
    }
    const { value, status, context } = event.snapshot;
    if (this.isLoop && !isRecord(context)) throw new Error('it has no context.');
    this.steps.push({
      at,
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
    if (event.type === 'message' && !isRecord(event.message)) throw new Error('it has no message.');
    if (event.type === 'outcome' && !isRecord(event.outcome)) throw new Error('it has no outcome.');
    if (event.type !== 'message' && event.type !== 'text' && event.type !== 'reasoning')
      this.heard.push({ step: this.steps.length - 1, at, event });
    // A message is sent just before the step that adds it; the rest come after theirs.
    if (event.type === 'message') this.messages.push({ step: this.steps.length, message: event.message });
    else if (event.type === 'outcome') this.outcome = { step: this.steps.length - 1, value: event.outcome };
    else if (event.type === 'loop.pending')
      for (const request of event.requests) this.requests.set(request.id, request);
    else this.timeline.noteEvent(event, at);
  }
}

function pathsOf(value: StateValue | undefined): string[] {
  if (typeof value !== 'object' || value === null) return value ? [value] : [];
  return Object.entries(value).flatMap(([key, child]) => [key, ...pathsOf(child).map((path) => `${key}.${path}`)]);
}
