import { type Fields, isRecord } from '../../internal/json.js';
import { stringOf } from '../string-of.js';

/** Fields that hold reasoning as text. A server that sends two of them sends the same words in both. */
const TEXTS = ['reasoning_content', 'reasoning', 'reasoning_text'];
/** Fields that hold lists of signed or encrypted blocks. */
const LISTS = ['reasoning_details', 'thinking_blocks'];
/** Fields that come whole. */
const OPAQUE = ['extra_content', 'reasoning_opaque'];
/** The fields of a block that arrive in pieces. */
const PIECEMEAL = ['text', 'summary', 'thinking'];
/** The fields of a block that only its maker can read. */
const SEALS = ['signature', 'data', 'id'];

/** Gathers a message's reasoning and signature fields, so that they can be sent back as they came. */
export class ReasoningFields {
  readonly fields: Fields = {};

  /** Takes a message or a delta. Gives its new readable reasoning, which may be '', or undefined if nothing is new. */
  add(delta: Fields, isWhole: boolean): string | undefined {
    let readable: string | undefined;
    for (const key of TEXTS) {
      const text = delta[key];
      if (typeof text !== 'string') continue;
      // An empty field is kept too: DeepSeek wants it back with each tool call.
      this.fields[key] = stringOf(this.fields[key]) + text;
      if (text !== '') readable ??= text;
    }
    for (const key of LISTS) {
      const blocks = delta[key];
      if (!Array.isArray(blocks) || blocks.length === 0) continue;
      const list = (this.fields[key] ??= []) as Fields[];
      let words: string | undefined;
      for (const block of blocks.filter(isRecord)) {
        const piece = isWhole ? block : newIn(block, list.at(-1));
        if (!piece) continue;
        if (isWhole || !mergeInto(list.at(-1), piece)) list.push({ ...piece });
        words = (words ?? '') + wordsOf(piece);
      }
      readable ??= words;
    }
    for (const key of OPAQUE) {
      if (!delta[key] || JSON.stringify(delta[key]) === JSON.stringify(this.fields[key])) continue;
      this.fields[key] = delta[key];
      readable ??= '';
    }
    return readable;
  }
}

/** What a piece adds to the last block, if anything. */
function newIn(piece: Fields, last: Fields = {}): Fields | undefined {
  const isBlank = wordsOf(piece) === '';
  if (isBlank && SEALS.every((field) => !piece[field] || piece[field] === last[field])) return undefined;
  // LiteLLM repeats all of a block's text beside its signature, which would not hold for the text twice over.
  const isRepeat = piece.signature && !last.signature && !isBlank && wordsOf(piece) === wordsOf(last);
  if (!isRepeat || piece.type !== last.type || piece.index !== last.index) return piece;
  return Object.fromEntries(Object.entries(piece).filter(([field]) => !PIECEMEAL.includes(field)));
}

function wordsOf(block: Fields): string {
  return PIECEMEAL.map((field) => stringOf(block[field])).join('');
}

/** A block is streamed as pieces of one type and index, and its signature closes it. */
function mergeInto(open: Fields | undefined, piece: Fields): boolean {
  if (!open || open.type !== piece.type || open.index !== piece.index || open.data || piece.data) return false;
  if (open.signature || (open.id && piece.id && open.id !== piece.id)) return false;
  for (const [field, value] of Object.entries(piece)) {
    if (PIECEMEAL.includes(field)) open[field] = stringOf(open[field]) + stringOf(piece[field]);
    else if (value != null && value !== '') open[field] = value;
  }
  return true;
}
