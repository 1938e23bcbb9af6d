import type { LoopEvent } from '../../src/machines/events.js';
import type { Step } from './run.js';

/** Something that took time: a model call, a tool call or a verdict. */
export interface Span {
  kind: 'model' | 'tool' | 'verdict';
  label: string;
  /** The steps at which it began and ended. */
  from: number;
  to?: number;
  startedAt: number;
  ms?: number;
  tone: 'good' | 'bad' | 'denied';
  /** Shown once it has ended. */
  note: string;
  callId?: string;
  /** What a call gave. It joins the transcript only when all calls of its turn have ended. */
  output?: string;
  /** What a model call has streamed. */
  text: string;
  reasoning: string;
}

export interface Turn {
  attempt: number;
  /** Counted from 1. */
  number: number;
  spans: Span[];
}

/** A loop's spans, grouped by turn. */
export class Timeline {
  readonly turns: Turn[] = [];
  readonly calls = new Map<string, Span>();
  modelCall?: Span;
  #verdict?: Span;
  readonly #steps: Step[];

  constructor(steps: Step[]) {
    this.#steps = steps;
  }

  noteStep(): void {
    const index = this.#steps.length - 1;
    const { states, at, context } = this.#steps[index] as Step;
    const entered = (state: string): boolean =>
      states.includes(state) && !this.#steps[index - 1]?.states.includes(state);
    const { modelCall } = this;
    if (modelCall && modelCall.to === undefined && !states.includes('running.callingModel'))
      this.#end(modelCall, at, context.stop ? 'bad' : 'good', failureOf(context));
    if (entered('running.callingModel')) this.modelCall = this.#open('model', 'model', (context.turns ?? 0) + 1);
    if (entered('verifying')) this.#verdict = this.#open('verdict', 'verify');
    const verdict = this.#verdict;
    if (verdict && verdict.to === undefined && !states.includes('verifying')) this.#end(verdict, at, 'bad');

    for (const call of Array.isArray(context.calls) ? context.calls : []) {
      if (typeof call?.id !== 'string') continue;
      const span = this.#call(call.id, call.name);
      if (call.member && typeof call.args?.agent === 'string') span.label = `${call.name} ${call.args.agent}`;
      if (call.stage === 'started') span.startedAt = call.startedAt;
      if (call.stage === 'settled' && span.to === undefined)
        this.#end(span, span.startedAt, call.result.isError ? 'bad' : 'good');
    }
  }

  noteEvent(event: LoopEvent, at: number): void {
    const { modelCall } = this;
    if (event.type === 'toolResult') {
      const span = this.#call(event.id, event.name);
      if (span.tone !== 'denied')
        this.#end(span, at, event.isError ? 'bad' : 'good', event.isError ? event.output : '');
      Object.assign(span, { ms: event.ms, output: event.output });
    } else if (event.type === 'jobStarted') {
      this.calls.set(event.id, this.#open('tool', `job ${event.name}`));
    } else if (event.type === 'jobResult') {
      this.#end(
        this.#call(event.id, event.name),
        at,
        event.isError ? 'bad' : 'good',
        event.isError ? event.output : '',
      );
    } else if (event.type === 'denial') {
      const span = this.#call(event.id, event.name);
      this.#end(span, span.startedAt, 'denied', `denied by ${event.guardrail}: ${event.reason}`);
    } else if (event.type === 'verdict' && this.#verdict) {
      this.#end(this.#verdict, at, event.ok ? 'good' : 'bad', event.ok ? 'passed' : `failed: ${event.reason ?? ''}`);
    } else if (modelCall) {
      if (event.type === 'text' || event.type === 'reasoning') modelCall[event.type] += event.text;
      if (event.type === 'discard') Object.assign(modelCall, { text: '', reasoning: '' });
      if (event.type === 'usage' && !event.agent) modelCall.note = `${event.usage.totalTokens} tokens`;
      if (event.type === 'retry')
        Object.assign(modelCall, { tone: 'bad', note: `${event.error.message}; retry in ${event.delayMs} ms` });
    }
  }

  #call(id: string, name: string): Span {
    const span = this.calls.get(id) ?? { ...this.#blank('tool', name), callId: id };
    if (!this.calls.has(id)) this.#turn().spans.push(span);
    this.calls.set(id, span);
    return span;
  }

  #open(kind: Span['kind'], label: string, turn?: number): Span {
    const span = this.#blank(kind, label);
    this.#turn(turn).spans.push(span);
    return span;
  }

  #blank(kind: Span['kind'], label: string): Span {
    const startedAt = this.#steps.at(-1)?.at ?? 0;
    return { kind, label, from: this.#steps.length - 1, startedAt, tone: 'good', note: '', text: '', reasoning: '' };
  }

  #turn(wanted?: number): Turn {
    const { attempts = 1, turns = 0 } = this.#steps.at(-1)?.context ?? {};
    const number = wanted ?? turns;
    const last = this.turns.at(-1);
    if (last?.number === number) return last;
    const turn = { attempt: attempts, number, spans: [] };
    this.turns.push(turn);
    return turn;
  }

  #end(span: Span, at: number, tone: Span['tone'], note = span.note): void {
    span.to ??= this.#steps.length - 1;
    span.ms ??= at - span.startedAt;
    Object.assign(span, { tone, note });
  }
}

function failureOf({ stop }: Step['context']): string | undefined {
  return stop && ('error' in stop ? stop.error?.message : stop.cause);
}
