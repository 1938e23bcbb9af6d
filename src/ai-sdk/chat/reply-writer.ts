import { defined } from '../../internal/json.js';
import type { OutcomeSummary, ThreadEvent } from '../../threads/events.js';
import type { Delta } from '../../transcript/reply.js';
import { type Chunk, type ClientVersion, data, stateChunk } from './chunks.js';
import { ToolParts } from './tool-parts.js';

/** All that a page is told of a failure whose own words may name the thread or its database. */
export const SERVER_FAILED = 'the server failed.';

/** Turns the events after a person's message into the chunks of one assistant message. A step is one model call. */
export class ReplyWriter {
  readonly #version: ClientVersion;
  readonly #tools: ToolParts;
  /** `replied` is a step whose model call is over, though its tools may be running. */
  #step: 'none' | 'replying' | 'replied' = 'none';
  #block?: { type: Delta['type']; id: string };
  #blocks = 0;
  /** Where the run last came to rest, unless it has gone on since. */
  #rest?: OutcomeSummary | { status: 'interrupted'; stoppedBy: string; cause?: undefined };

  constructor(version: ClientVersion) {
    this.#version = version;
    this.#tools = new ToolParts(version);
  }

  get isAtRest(): boolean {
    return this.#rest !== undefined;
  }

  /** The run has ended for good. */
  get isOver(): boolean {
    return this.isAtRest && this.#rest?.status !== 'pending' && this.#rest?.status !== 'interrupted';
  }

  /** The reply so far. Its id follows from the message's, so a page that gets it twice keeps one. */
  start(messageId: string, past: readonly ThreadEvent[] = [], later?: readonly ThreadEvent[]): Chunk[] {
    return [
      { type: 'start', messageId: `${messageId}.reply` },
      stateChunk('running'),
      ...past.flatMap((event) => this.write(event)),
      ...(later ? this.#handOver(later) : []),
    ];
  }

  write(event: ThreadEvent): Chunk[] {
    if (this.isOver) return [];
    const goesOn = this.isAtRest ? [stateChunk('running')] : [];
    this.#rest = undefined;
    return [...goesOn, ...this.#chunksOf(event)];
  }

  /** Ends a reply whose run has gone on with a later message. `later` may hold the results of its calls. */
  #handOver(later: readonly ThreadEvent[]): Chunk[] {
    if (this.isOver) return [];
    this.#rest = undefined;
    const results = later.flatMap((event) => (event.type === 'toolResult' ? this.#tools.result(event) : []));
    return [...results, ...this.#tools.close(), ...this.#endStep(), stateChunk('continued')];
  }

  /** Ends one response. Only an error keeps a page that knows nothing of verdicts from showing a success. */
  finish(): Chunk[] {
    const { status, cause, stoppedBy } = this.#rest ?? {};
    if (status === 'done') return [{ type: 'finish', finishReason: 'stop' }];
    if (status === 'pending') return [{ type: 'finish', finishReason: 'tool-calls' }];
    if (stoppedBy === undefined) return [{ type: 'finish', finishReason: 'other' }];
    const finishReason = cause === 'outputLength' ? 'length' : cause === 'contentFilter' ? 'content-filter' : 'error';
    return [
      { type: 'finish', finishReason },
      { type: 'error', errorText: stoppedBy },
    ];
  }

  interrupt(why: string): Chunk[] {
    this.#rest = { status: 'interrupted', stoppedBy: `The run was interrupted: ${why}` };
    return [...this.#endBlock(), stateChunk('interrupted')];
  }

  #chunksOf(event: ThreadEvent): Chunk[] {
    switch (event.type) {
      case 'text':
      case 'reasoning':
        return [...this.#beginReply(), ...this.#delta(event)];
      case 'discard':
        return this.#discard();
      case 'usage':
        return event.agent === undefined ? this.#endReply() : [];
      case 'toolCall':
        return [...(this.#step === 'none' ? this.#newStep('replied') : []), ...this.#tools.call(event)];
      case 'denial':
        return this.#tools.denial(event);
      case 'toolResult':
        return this.#tools.result(event);
      case 'answer':
        return this.#tools.answer(event);
      case 'verdict':
        return [data('verdict', defined({ ok: event.ok, attempt: event.attempt, reason: event.reason }))];
      case 'interrupted':
        return this.interrupt(SERVER_FAILED);
      case 'outcome':
        return this.#outcome(event.outcome);
      default:
        return [];
    }
  }

  #delta({ type, text }: Delta): Chunk[] {
    const chunks: Chunk[] = [];
    if (this.#block?.type !== type) {
      chunks.push(...this.#endBlock());
      this.#block = { type, id: String(this.#blocks++) };
      chunks.push({ type: `${type}-start`, id: this.#block.id });
    }
    return [...chunks, { type: `${type}-delta`, id: this.#block.id, delta: text }];
  }

  /** After a crash a `discard` comes even if nothing was streaming, and a reset would then remove a whole reply. */
  #discard(): Chunk[] {
    if (this.#step !== 'replying') return [];
    const reset: Chunk = this.#version === 7 ? { type: 'reset-step' } : data('discard', {});
    return [...this.#endBlock(), reset, ...this.#endStep()];
  }

  #outcome(outcome: OutcomeSummary): Chunk[] {
    this.#rest = outcome;
    const state = stateChunk(outcome.status);
    if (outcome.status === 'pending') {
      return [...this.#endBlock(), ...this.#tools.requests(outcome.requests, () => this.#newStep('replied')), state];
    }
    const { status, runId, cause, stoppedBy, output } = outcome;
    const ending = data('outcome', defined({ status, runId, cause, stoppedBy, output }));
    return [...this.#tools.close(), ...this.#endStep(), ending, state];
  }

  #beginReply(): Chunk[] {
    return this.#step === 'replying' ? [] : this.#newStep('replying');
  }

  /** A reply that had no text gets its step with its first call. */
  #endReply(): Chunk[] {
    this.#tools.nextReply();
    if (this.#step !== 'replying') return this.#endStep();
    this.#step = 'replied';
    return this.#endBlock();
  }

  #newStep(step: 'replying' | 'replied'): Chunk[] {
    const chunks = this.#endStep();
    this.#step = step;
    return [...chunks, { type: 'start-step' }];
  }

  #endStep(): Chunk[] {
    if (this.#step === 'none') return [];
    this.#step = 'none';
    return [...this.#endBlock(), { type: 'finish-step' }];
  }

  #endBlock(): Chunk[] {
    const block = this.#block;
    this.#block = undefined;
    return block ? [{ type: `${block.type}-end`, id: block.id }] : [];
  }
}
