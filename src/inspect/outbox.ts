import type { AnyActor } from 'xstate';
import { parentOf } from '../machines/xstate-internals.js';
import type { InspectedEvent } from './protocol.js';

/** Enough for a long run that ends before its socket has opened. */
const MAX_QUEUED_CHARS = 32_000_000;

interface Letter {
  text: string;
  /** What a receiver must have read first: the introduction of this event's actor, or of this actor's parent. */
  needs?: Letter;
}

/**
 * Events that wait for a receiver. When it is full the oldest go. A receiver can make nothing of an actor that it was
 * not introduced to, so an introduction outlives that, and is repeated to each new receiver.
 */
export class Outbox {
  // A Set keeps order and, unlike a long array, gives up its first entry cheaply.
  readonly #letters = new Set<Letter>();
  readonly #oldest = this.#letters.values();
  readonly #introductions = new WeakMap<object, Letter>();
  #delivered = new WeakSet<Letter>();
  #chars = 0;

  get isEmpty(): boolean {
    return this.#letters.size === 0;
  }

  add(event: InspectedEvent, actor: AnyActor): void {
    const isIntroduction = event.type === '@xstate.actor';
    const known = isIntroduction ? parentOf(actor) : actor;
    const letter = { text: JSON.stringify(event), needs: known && this.#introductions.get(known) };
    if (isIntroduction) this.#introductions.set(actor, letter);
    this.#letters.add(letter);
    this.#chars += letter.text.length;
    while (this.#chars > MAX_QUEUED_CHARS) this.#shift();
  }

  /** The oldest event, after the introductions that the receiver lacks. The outbox must not be empty. */
  take(): string[] {
    const texts: string[] = [];
    let letter: Letter | undefined = this.#shift();
    while (letter && !this.#delivered.has(letter)) {
      this.#delivered.add(letter);
      texts.unshift(letter.text);
      letter = letter.needs;
    }
    return texts;
  }

  forgetReceiver(): void {
    this.#delivered = new WeakSet();
  }

  #shift(): Letter {
    // The iterator is live, and is never run past its end.
    const letter = this.#oldest.next().value as Letter;
    this.#letters.delete(letter);
    this.#chars -= letter.text.length;
    return letter;
  }
}
