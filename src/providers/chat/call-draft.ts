import { attempt } from '../../internal/attempt.js';
import type { Fields } from '../../internal/json.js';
import { ArgumentText, opensObject } from './argument-text.js';
import type { Fragment } from './fragment.js';

/** Far more than any server allows, so that a name cannot grow for ever. */
const MAX_NAME_CHARS = 256;

/** One tool call as it streams, and the rules for where it ends and the next one begins. */
export class CallDraft {
  id = '';
  name = '';
  readonly index: number | undefined;
  readonly args: ArgumentText = new ArgumentText();
  readonly signatures: Fields = {};
  /** The name came again after the arguments were whole: a last word on this call, or the first on another. */
  wasNamedAgain = false;
  readonly #toolNames: readonly string[];

  constructor(index: number | undefined, toolNames: readonly string[]) {
    this.index = index;
    this.#toolNames = toolNames;
  }

  get size(): number {
    return this.name.length + this.args.text.length;
  }

  take({ id, name, text, signatures }: Fragment): void {
    this.wasNamedAgain ||= name !== '' && text === '' && this.args.isClosed;
    this.id ||= id;
    this.name = this.#nameWith(name);
    Object.assign(this.signatures, signatures);
    this.args.add(text);
  }

  /** Whether a fragment that points at this call is more of it, rather than the start of another. */
  isContinuedBy(fragment: Fragment): boolean {
    const { id, name, text } = fragment;
    if (id !== '' && this.id !== '' && id !== this.id) return this.#outlastsItsId(fragment);
    if (name === '' && !this.wasNamedAgain) return true;
    if (this.name === '') return true;
    if (name !== '' && name !== this.name) return this.args.text === '' && this.#mayBeOneName(name);
    if (!this.args.isClosed || !opensObject(text)) return true;
    // Name and arguments have come again. Only an id can show that this is still the same call.
    return (id || this.id) !== '' && (text === this.args.text || this.args.isPlaceholder || text === '{}');
  }

  /** What this call shares with a repeat of it, however that is spaced. Without an id, a repeat is another call. */
  fingerprint(): string | undefined {
    return this.id === '' ? undefined : JSON.stringify([this.id, this.index, this.name, compact(this.args.text)]);
  }

  /** A new id starts a new call, except on servers that make one up for each piece of the arguments. */
  #outlastsItsId({ name, text }: Fragment): boolean {
    if (this.args.isClosed) return false;
    return name === '' || (name === this.name && text !== '' && !opensObject(text));
  }

  #mayBeOneName(piece: string): boolean {
    const whole = this.#nameWith(piece);
    if (this.#toolNames.some((name) => name.startsWith(whole))) return true;
    return !this.#toolNames.includes(this.name) && whole.length <= MAX_NAME_CHARS;
  }

  /** A name comes once, with every fragment, in pieces, or as all of it so far. */
  #nameWith(piece: string): string {
    return piece.startsWith(this.name) ? piece : this.name + piece;
  }
}

function compact(text: string): string {
  return attempt(() => JSON.stringify(JSON.parse(text))) ?? text;
}
