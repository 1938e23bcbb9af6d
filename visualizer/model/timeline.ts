import { OVERTAKEN } from '../../src/domain/tool-result.js';
import type { ModelCallEvent } from '../../src/inspect/model-calls.js';
import type { CompactionEvent, LoopEvent } from '../../src/machines/events.js';
import type { Usage } from '../../src/transcript/reply.js';
import { amount, duration, textOf, usageOf } from '../panels/format.js';
import type { Step } from './run.js';

/** One row of the timeline: a model call, a tool call, a verdict, or a note of something that befell the run. */
export interface Span {
  kind: 'model' | 'tool' | 'verdict' | 'compaction' | 'note';
  label: string;
  /** The steps at which it began and ended. */
  from: number;
  to?: number;
  startedAt: number;
  /** From its first start to its end, over any pauses. Absent if it did no work. */
  ms?: number;
  tone: 'good' | 'bad' | 'denied' | 'stopped';
  /** Shown once it has ended. */
  note: string;
  callId?: string;
  hasStarted?: boolean;
  args?: unknown;
  /** What a call gave. It joins the transcript only when all calls of its turn have ended. */
  output?: string;
  /** What a model call has streamed. */
  text: string;
  reasoning: string;
  usage?: Usage;
  /** Its place among the `modelCalls`. A recording of version 1 has none, nor has a provided `callModel`. */
  request?: number;
}

export interface Turn {
  attempt: number;
  /** Counted from 1. */
  number: number;
  spans: Span[];
}

const REOPENED: Partial<Span> = { to: undefined, ms: undefined, output: undefined, tone: 'good', note: '' };
const COMPACTING = 'running.compacting';
const CALLING_MODEL = 'running.callingModel';

/** A loop's spans, grouped by turn. */
export class Timeline {
  readonly turns: Turn[] = [];
  readonly calls = new Map<string, Span>();
  readonly modelCalls: ModelCallEvent[] = [];
  modelCall?: Span;
  /** The model call that ended last. Its events are heard after the steps that follow it, when another may be open. */
  #replied?: Span;
  #verdict?: Span;
  #compactingSince = 0;
  readonly #jobs = new Map<string, Span>();
  readonly #steps: Step[];

  constructor(steps: Step[]) {
    this.#steps = steps;
  }

  get spans(): Span[] {
    return this.turns.flatMap(({ spans }) => spans);
  }

  noteStep(): void {
    const { states, at, context, status } = this.#step;
    const before = this.#steps.at(-2);
    const entered = (state: string): boolean =>
      states.includes(state) && !(before?.status === 'active' && before.states.includes(state));
    const { stop, turns = 0, calls } = context;
    const [failure, isFault] = stop && 'error' in stop ? [stop.error?.message, true] : [stop?.cause, false];
    const failed = isFault || failure === 'outputLength' || failure === 'contentFilter' ? 'bad' : 'stopped';
    if (isOpen(this.modelCall) && !states.includes(CALLING_MODEL)) {
      this.#replied = this.modelCall;
      if (stop) this.#end(this.#replied, failed, failure);
      else if (turns === before?.context.turns) this.#end(this.#replied, 'bad', 'too long for the context window');
      else this.#end(this.#replied, 'good');
    }
    if (before?.states.includes(COMPACTING)) this.#replied = undefined;
    if (isOpen(this.#verdict) && !states.includes('verifying'))
      this.#end(
        this.#verdict,
        failed,
        failure ?? (states.includes('pending') ? 'asked for a sign-off' : 'not finished'),
      );
    if (entered(CALLING_MODEL)) this.modelCall = this.#open('model', 'model', turns + 1);
    if (entered('verifying')) this.#verdict = this.#open('verdict', 'verify');
    if (entered(COMPACTING)) this.#compactingSince = at;

    // Each actor has its own aliases for ids that are redacted, so a call is known by its place in its turn.
    const known = this.turns.findLast(({ number }) => number <= turns);
    const spans = known?.number === turns ? known.spans.filter(({ callId }) => callId !== undefined) : [];
    for (const [index, call] of (Array.isArray(calls) ? calls : []).entries()) {
      if (typeof call?.id !== 'string') continue;
      const span = spans[index] ?? this.#open('tool', call.name);
      this.calls.set(call.id, Object.assign(span, { callId: call.id }));
      span.args ??= call.args;
      if (call.member && typeof call.args?.agent === 'string') span.label = `${call.name} ${call.args.agent}`;
      // A retry takes up the calls that a stop had closed.
      if (span.tone === 'stopped' && call.stage !== 'settled' && !stop) Object.assign(span, REOPENED);
      if (call.stage === 'started' && !span.hasStarted) Object.assign(span, { hasStarted: true, startedAt: at });
      if (call.stage === 'settled' && isOpen(span)) this.#endCall(span, call.result);
    }
    if (status !== 'active') this.#endJobs('stopped with the run');
  }

  /** Another actor takes over, so whatever the last one had under way is lost. */
  noteResume(): void {
    for (const span of [this.modelCall, this.#verdict]) if (isOpen(span)) this.#end(span, 'stopped', 'interrupted');
    this.#endJobs('interrupted');
    // A pause is told by the call that waits. After a crash or an ending, nothing else would show the gap.
    if (this.#steps.length > 0 && !this.#step.states.includes('pending'))
      this.#end(this.#open('note', 'resumed'), 'good', `Went on from ${this.#step.states.at(-1)}`);
  }

  noteModelCall(event: ModelCallEvent): void {
    if (this.modelCall) Object.assign(this.modelCall, { request: this.modelCalls.length, text: '', reasoning: '' });
    this.modelCalls.push(event);
  }

  noteEvent(event: LoopEvent, at: number): void {
    const { modelCall } = this;
    if (event.type === 'toolCall') {
      this.#call(event.id, event.name).args = event.args;
    } else if (event.type === 'toolResult') {
      const span = this.#call(event.id, event.name);
      // Snapshots list only the first calls of a large reply, so the others' starts were not seen.
      if (!span.hasStarted && event.ms > 0) Object.assign(span, { hasStarted: true, startedAt: at - event.ms });
      this.#endCall(span, event, at);
    } else if (event.type === 'denial') {
      this.#end(this.#call(event.id, event.name), 'denied', `denied by ${event.guardrail}: ${event.reason}`);
    } else if (event.type === 'jobStarted') {
      this.#jobs.set(event.id, Object.assign(this.#open('tool', `job ${event.name}`), { hasStarted: true }));
    } else if (event.type === 'jobResult') {
      this.#endCall(this.#jobs.get(event.id) ?? this.#open('tool', `job ${event.name}`), event);
    } else if (event.type === 'verdict' && this.#verdict) {
      this.#end(this.#verdict, event.ok ? 'good' : 'bad', event.ok ? 'passed' : `failed: ${event.reason ?? ''}`);
    } else if (event.type === 'compaction') {
      this.#noteCompaction(event);
    } else if (event.type === 'steered') {
      this.#end(this.#open('note', 'message', this.#nextTurn), 'good', 'A person sent a message');
    } else if (event.type === 'retry' || event.type === 'fallback') {
      const next = event.type === 'retry' ? `retry in ${duration(event.delayMs)}` : `falls back to ${event.model}`;
      const span = this.#replied ?? this.#open('compaction', 'summary', this.#nextTurn);
      this.#end(span, 'bad', `${event.error.message}; ${next}`);
    } else if (event.type === 'usage') {
      const note = usageOf(event.usage);
      if (this.#replied && !event.agent)
        Object.assign(this.#replied, { usage: event.usage, note: this.#replied.note || note });
    } else if (modelCall) {
      if (event.type === 'text' || event.type === 'reasoning') modelCall[event.type] += event.text;
      if (event.type === 'discard') Object.assign(modelCall, { text: '', reasoning: '' });
    }
  }

  #noteCompaction({ summarized, tokens, view, error }: CompactionEvent): void {
    const span = this.#open('compaction', 'compaction', this.#nextTurn);
    Object.assign(span, { startedAt: this.#compactingSince, output: summarized ? view.summary : undefined });
    const sizes = `about ${amount(tokens.before)} → ${amount(tokens.after)} tokens`;
    const how = error ? `the summary failed: ${error.message}` : summarized ? 'summarised' : 'old results hidden';
    this.#end(span, error ? 'bad' : 'good', `${how}; ${sizes}`);
  }

  get #step(): Step {
    return this.#steps.at(-1) as Step;
  }

  get #nextTurn(): number {
    return (this.#step.context.turns ?? 0) + 1;
  }

  #call(id: string, name: string): Span {
    const span = this.calls.get(id) ?? Object.assign(this.#open('tool', name), { callId: id });
    this.calls.set(id, span);
    return span;
  }

  #open(kind: Span['kind'], label: string, number = this.#step.context.turns ?? 0): Span {
    const { at: startedAt, context } = this.#step;
    const from = this.#steps.length - 1;
    const span: Span = {
      kind,
      label,
      from,
      startedAt,
      hasStarted: kind !== 'tool' && kind !== 'note',
      tone: 'good',
      note: '',
      text: '',
      reasoning: '',
    };
    if ((this.turns.at(-1)?.number ?? -1) < number)
      this.turns.push({ attempt: context.attempts ?? 1, number, spans: [] });
    const { spans } = this.turns.findLast((turn) => turn.number <= number) ?? (this.turns[0] as Turn);
    // What led up to a model call goes before it.
    const isLate =
      (kind === 'compaction' || kind === 'note') && isOpen(this.modelCall) && spans.at(-1) === this.modelCall;
    spans.splice(spans.length - Number(isLate), 0, span);
    return span;
  }

  #endCall(span: Span, { isError, output }: { isError?: boolean; output: string }, at?: number): void {
    span.output = textOf(output);
    if (span.tone === 'denied') return;
    const wasStopped = this.#step.context.stop !== undefined && (isOpen(span) || span.tone === 'stopped');
    // Only its result tells that a call gave way to a message.
    const wasWithdrawn = !span.hasStarted && span.output.startsWith(OVERTAKEN);
    this.#end(span, isError ? (wasStopped || wasWithdrawn ? 'stopped' : 'bad') : 'good', span.output, at);
  }

  #endJobs(why: string): void {
    for (const job of this.#jobs.values()) if (isOpen(job)) this.#end(job, 'stopped', why);
    this.#jobs.clear();
  }

  #end(span: Span, tone: Span['tone'], note = span.note, at = this.#step.at): void {
    span.to ??= this.#steps.length - 1;
    if (span.hasStarted) span.ms ??= at - span.startedAt;
    Object.assign(span, { tone, note });
  }
}

export function isOpen(span: Span | undefined): span is Span & { to: undefined } {
  return span !== undefined && span.to === undefined;
}

/** A summary that failed and was tried again is of this kind too, but shortened nothing. */
export function isCompaction({ kind, label }: Span): boolean {
  return kind === 'compaction' && label === 'compaction';
}

export function isProblem({ tone }: Span): boolean {
  return tone === 'bad' || tone === 'denied';
}
