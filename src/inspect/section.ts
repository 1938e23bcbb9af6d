// The lines of one section of a recording of version 2: `[writer, number, back, form, ...fillings]`.
// An event is the one `back` events before it, changed as its form says. A form or a text is written out the first
// time, and from then on as its number. A new text may also be `[number, length, rest]`: the start of that one, and more.

import { isRecord } from '../internal/json.js';
import { applyForm, formOf, type Hole } from './changes.js';
import type { InspectedEvent } from './protocol.js';

/** Events whose keys are the same to this depth are taken to be alike. */
const KIND_DEPTH = 3;
/** A long text comes both cut and whole. Texts that agree for this long are written by what they share. */
const OPENING_CHARS = 200;

/** Turns events into the lines of one section. */
export class SectionWriter {
  /** How many events it has written. */
  count = 0;
  /** About how many characters it has had to remember. */
  chars = 0;
  readonly #writer: WriterName;
  readonly #latestOfKind = new Map<string, { number: number; event: InspectedEvent }>();
  readonly #forms = new Map<string, number>();
  readonly #texts = new Map<string, number>();
  readonly #textsByOpening = new Map<string, string>();

  constructor(writer: WriterName) {
    this.#writer = writer;
  }

  lineOf(given: InspectedEvent): string {
    // The base must be just what a reader will have, whatever becomes of the given event.
    const event = JSON.parse(JSON.stringify(given)) as InspectedEvent;
    const kind = kindOf(event);
    const base = this.#latestOfKind.get(kind);
    const fillings: unknown[] = [];
    const form = formOf(event, base?.event, (hole, filling) => {
      fillings.push(takesText(hole) ? this.#written(filling as string) : filling);
    });
    const number = this.count++;
    this.#latestOfKind.set(kind, { number, event });
    const back = base ? number - base.number : 0;
    // An event that equals its base has the form 0, which would pass for the number of a form.
    const written = numberIn(this.#forms, JSON.stringify(form)) ?? (form || {});
    const line = JSON.stringify([this.#writer, number, back, written, ...fillings]);
    this.chars += line.length;
    return line;
  }

  #written(text: string): unknown {
    const number = numberIn(this.#texts, text);
    if (number !== undefined || text.length < OPENING_CHARS) return number ?? text;
    const opening = text.slice(0, OPENING_CHARS);
    const like = this.#textsByOpening.get(opening);
    this.#textsByOpening.set(opening, text);
    if (like === undefined) return text;
    let length = OPENING_CHARS;
    while (length < text.length && text[length] === like[length]) length++;
    this.chars += length;
    return [this.#texts.get(like), length, text.slice(length)];
  }
}

/** Tells apart the lines of programs that record to one file at once. */
export type WriterName = string | number;

/** Turns the lines of one section back into events. */
export class SectionReader {
  readonly #events: unknown[] = [];
  readonly #forms: unknown[] = [];
  readonly #texts: unknown[] = [];

  /** Throws, with the reason as a clause, for a line that does not follow from those before it. */
  eventOf([, number, back, form, ...fillings]: unknown[]): unknown {
    const { length } = this.#events;
    if (number !== length)
      throw new Error(`it should hold event ${length} of its section, so a line is missing, repeated or out of order`);
    let used = 0;
    const fillingOf = (hole: Hole): unknown => {
      const filling = fillings[used++];
      return takesText(hole) ? this.#textOf(filling) : filling;
    };
    const event = applyForm(lookUp(this.#forms, form), this.#events[length - Number(back)], fillingOf);
    if (used !== fillings.length) throw new Error(`it has ${fillings.length} values, and its form takes ${used}`);
    this.#events.push(event);
    return event;
  }

  #textOf(written: unknown): unknown {
    if (!Array.isArray(written)) return lookUp(this.#texts, written);
    const [number, length, rest] = written as [number, number, string];
    return lookUp(this.#texts, String(lookUp(this.#texts, number)).slice(0, length) + rest);
  }
}

function takesText(hole: Hole): boolean {
  return hole === 't' || hole === 'j';
}

/** The number that an entry has. One that is new gets the next, for later. */
function numberIn(table: Map<string, number>, entry: string): number | undefined {
  const number = table.get(entry);
  if (number === undefined) table.set(entry, table.size);
  return number;
}

function lookUp(table: unknown[], written: unknown): unknown {
  if (typeof written !== 'number') return table[table.push(written) - 1];
  if (written in table) return table[written];
  throw new Error(`it refers to the text or form ${written}, which no earlier line gives`);
}

/** Which earlier event makes a good base. Any choice can be read back, so this is no part of the format. */
function kindOf(event: InspectedEvent): string {
  return event.type === '@xstate.snapshot' && event.snapshot.context ? event.sessionId : keysOf(event, KIND_DEPTH);
}

function keysOf(value: unknown, depth: number): string {
  if (depth === 0 || !isRecord(value)) return '';
  return `{${Object.entries(value)
    .map(([key, member]) => key + keysOf(member, depth - 1))
    .join()}}`;
}
