import type { Delta, ModelReply } from '../transcript/reply.js';

const OPEN = '<think>';
const CLOSE = '</think>';

/** Tells a leading `<think>` block, which is reasoning, from the answer after it, however the text is cut up. */
export class ThinkSplitter {
  readonly #onDelta: (delta: Delta) => void;
  /** Blank lines follow each tag, and belong to neither part. */
  #place: 'start' | 'afterOpen' | 'thought' | 'afterClose' | 'answer' = 'start';
  /** Space at the start, which stays if no block follows. */
  #space = '';
  /** What may be the first characters of a tag. */
  #held = '';

  constructor(onDelta: (delta: Delta) => void) {
    this.#onDelta = onDelta;
  }

  push(delta: Delta): void {
    if (this.#place === 'answer' || delta.type === 'reasoning') return this.#onDelta(delta);
    const text = this.#held + delta.text;
    this.#held = '';
    if (this.#place === 'start') return this.#readStart(text);
    if (this.#place === 'thought') return this.#readThought(text);
    const words = text.trimStart();
    if (words !== '') this.#enter(this.#place === 'afterOpen' ? 'thought' : 'answer', words);
  }

  /** Gives up what was held back for a tag that never came. */
  close(): void {
    if (this.#place === 'start') this.#enter('answer', this.#space + this.#held);
    else if (this.#held) this.#onDelta({ type: 'reasoning', text: this.#held });
  }

  #readStart(text: string): void {
    const words = text.trimStart();
    if (words.startsWith(OPEN)) return this.#enter('afterOpen', words.slice(OPEN.length));
    if (!OPEN.startsWith(words)) return this.#enter('answer', this.#space + text);
    this.#space += text.slice(0, text.length - words.length);
    this.#held = words;
  }

  #readThought(text: string): void {
    const closeAt = text.indexOf(CLOSE);
    const tagAt = text.lastIndexOf('<');
    const end = closeAt >= 0 ? closeAt : tagAt >= 0 && CLOSE.startsWith(text.slice(tagAt)) ? tagAt : text.length;
    if (end > 0) this.#onDelta({ type: 'reasoning', text: text.slice(0, end) });
    if (closeAt >= 0) this.#enter('afterClose', text.slice(closeAt + CLOSE.length));
    else this.#held = text.slice(end);
  }

  #enter(place: 'afterOpen' | 'thought' | 'afterClose' | 'answer', text: string): void {
    this.#place = place;
    if (text !== '') this.push({ type: 'text', text });
  }
}

/** The reply, with a leading `<think>` block moved from its text to its reasoning. */
export function withoutThinkBlock(reply: ModelReply): ModelReply {
  const { content } = reply.message;
  if (!content?.trimStart().startsWith(OPEN)) return reply;
  const said = { text: '', reasoning: reply.reasoning ?? '' };
  const splitter = new ThinkSplitter(({ type, text }) => (said[type] += text));
  splitter.push({ type: 'text', text: content });
  splitter.close();
  return {
    ...reply,
    message: { ...reply.message, content: said.text || null },
    reasoning: said.reasoning || undefined,
  };
}
