import { type Fields, fieldsOf } from '../../internal/json.js';
import { JsonScanner } from '../json-scanner.js';
import { argumentsText, enforceArguments, type Limits } from '../limits.js';

/** What stands between the texts of two items, or two parts of a summary. */
export const PARAGRAPH = '\n\n';

export type ItemType = 'message' | 'reasoning' | 'function_call';
/** `text` is a message's text, a reasoning item's raw thought, or a call's arguments. */
export type Channel = 'text' | 'summary' | 'refusal';

export interface ItemContext {
  limits: Limits;
  onText(item: OutputItem, channel: Channel, piece: string): void;
}

/** One item of a reply. It grows by deltas, and whatever the server later states whole takes their place. */
export class OutputItem {
  id = '';
  callId = '';
  name = '';
  phase: string | undefined;
  status: string | undefined;
  text = '';
  summary = '';
  refusal = '';
  isAnnounced = false;
  isDone = false;
  readonly #context: ItemContext;
  #announcement: Fields | undefined;
  #thought: Fields | undefined;
  #scanner = new JsonScanner();
  #part = { channel: 'text', index: undefined as unknown, text: '' };

  constructor(
    readonly type: ItemType,
    readonly index: unknown,
    context: ItemContext,
  ) {
    this.#context = context;
  }

  /** Whether a call's arguments have come to their end. */
  get isClosed(): boolean {
    return this.#scanner.isClosed;
  }

  get isCutOff(): boolean {
    if (this.status === 'incomplete') return true;
    if (this.type === 'reasoning') return false;
    const isOpen = this.status === 'in_progress';
    if (this.status === 'failed' || this.type === 'message') return isOpen || this.status === 'failed';
    // Some servers never mark a call as completed. One that was only announced, with `{}`, never got its arguments.
    return (isOpen || !this.isDone) && (!this.isClosed || this.text === '{}');
  }

  /** A reasoning item as it goes back. One with no content is only a reference, which a stateless server refuses. */
  get replayable(): Fields | undefined {
    const thought = this.#thought;
    if (this.type !== 'reasoning' || !(thought?.encrypted_content || this.text)) return undefined;
    const { status: _, summary, content, ...rest } = thought ?? {};
    const parts = (stated: unknown, type: string, text: string): unknown[] | undefined =>
      joinParts(stated, 'text') ? (stated as unknown[]) : text ? [{ type, text }] : undefined;
    return {
      id: this.id || undefined,
      ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null && value !== '')),
      type: 'reasoning',
      summary: parts(summary, 'summary_text', this.summary) ?? [],
      content: parts(content, 'reasoning_text', this.text),
    };
  }

  /** Takes the item as `output_item.added` gives it. */
  announce(item: Fields): void {
    this.isAnnounced = true;
    this.#announcement = item;
    this.identify(item);
    // Whole arguments here are a placeholder or a preview, if deltas follow. A part of them is their start.
    const start = argumentsText(this.#context.limits, item.arguments);
    if (this.text === '' && !new JsonScanner().scan(start).isClosed) this.#grow('text', start);
  }

  identify({ id, call_id, name, phase }: Fields): void {
    this.id = textOf(id) || this.id;
    this.callId = textOf(call_id) || this.callId;
    this.name = textOf(name) || this.name;
    this.phase = textOf(phase) || this.phase;
  }

  addDelta(channel: Channel, index: unknown, piece: string): void {
    if (piece === '' || (this.isDone && this.isClosed)) return;
    if (this.#isOtherPart(channel, index)) {
      if (channel === 'summary' && this.summary !== '') this.#grow(channel, PARAGRAPH);
      this.#part = { channel, index, text: '' };
    }
    this.#part.text += piece;
    this.#grow(channel, piece);
  }

  /** Takes the whole text of one part, of which deltas may have brought all, some or none. */
  endPart(channel: Channel, index: unknown, whole: string): void {
    if (this.type === 'function_call') {
      this.#restate('text', whole);
      this.isDone = true;
    } else if (!this.isDone) {
      const sofar = this.#isOtherPart(channel, index) ? '' : this.#part.text;
      if (whole.startsWith(sofar)) this.addDelta(channel, index, whole.slice(sofar.length));
    }
  }

  /** Takes the whole item. */
  complete(item: Fields): void {
    this.identify(item);
    // A later "completed" must not hide that the item was cut off.
    if (this.status !== 'incomplete') this.status = textOf(item.status) || 'completed';
    this.isDone ||= this.status !== 'in_progress';
    // Encrypted content is valid only with the id that it came with.
    if (this.type === 'reasoning' && (item.encrypted_content || !this.#thought?.encrypted_content))
      this.#thought = item;
    this.#restateAll(item);
  }

  /** Falls back on the announcement, if nothing came after it. */
  settle(): void {
    if (this.#announcement && !this.text && !this.summary && !this.refusal) this.#restateAll(this.#announcement);
  }

  #isOtherPart(channel: Channel, index: unknown): boolean {
    const part = this.#part;
    return (
      part.channel !== channel ||
      (index !== undefined && part.index !== undefined && part.index !== index) ||
      part.text === ''
    );
  }

  #restateAll(item: Fields): void {
    this.#restate('summary', joinParts(item.summary, 'text', PARAGRAPH));
    this.#restate(
      'text',
      this.type === 'function_call'
        ? argumentsText(this.#context.limits, item.arguments)
        : joinParts(item.content, 'text'),
    );
    if (Array.isArray(item.content)) this.#restate('refusal', joinParts(item.content, 'refusal'));
  }

  #restate(channel: Channel, whole: string): void {
    const sofar = this[channel];
    // A gateway that cannot parse cut-off arguments states them as {}, and the tool must not run on that.
    if (whole === '' || (this.type === 'function_call' && whole === '{}' && sofar !== '')) return;
    if (whole.startsWith(sofar)) return this.#grow(channel, whole.slice(sofar.length));
    this[channel] = whole;
    if (this.type !== 'function_call') return;
    this.#scanner = new JsonScanner().scan(whole);
    enforceArguments(this.#context.limits, whole.length, this.#scanner.maxDepth);
  }

  #grow(channel: Channel, piece: string): void {
    if (piece === '') return;
    this[channel] += piece;
    if (this.type !== 'function_call') return this.#context.onText(this, channel, piece);
    enforceArguments(this.#context.limits, this.text.length, this.#scanner.scan(piece).maxDepth);
  }
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : typeof value === 'number' ? String(value) : '';
}

function joinParts(parts: unknown, field: string, separator = ''): string {
  if (!Array.isArray(parts)) return textOf(parts);
  const texts = parts.map((part: unknown) => textOf(fieldsOf(part)[field]));
  return texts.filter(Boolean).join(separator);
}
