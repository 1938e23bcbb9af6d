// One JSON value, written as its changes from another. This is part of the recording format, version 2.

import { type Fields, isRecord } from '../internal/json.js';

/**
 * Says where a value differs from its base. It has holes and no data, so that many values can share it.
 *
 * - `0` keeps the base.
 * - A string is a hole: `'t'` for a text, `'j'` for a value as JSON text, `'v'` for any value as it is, and `'+'` for
 *   an amount to add to the base, which is an integer or a text that ends in one.
 * - An object names the members of the base that change.
 * - A list holds one object or list, which names all members of a new one.
 */
export type Form = 0 | Hole | { [key: string]: Form } | [{ [key: string]: Form } | Form[]];
export type Hole = 't' | 'j' | 'v' | '+';

type Fill = (hole: Hole, filling: unknown) => void;

/** Each tool has arguments of its own shape. Spelt out in forms, they would keep events from sharing one. */
const TAKEN_WHOLE = new Set(['args', 'arguments']);

/** At most 15 digits, so that sums are exact, and no leading zero, which a sum would lose. */
const COUNTER = /(?<!\d)(?:0|[1-9]\d{0,14})$/;
/** Searching a longer text for a counter would cost more than it saves. */
const MAX_COUNTED_CHARS = 200;

/** The form that makes `value` of `base`. `fill` gets what goes in each hole, in order. */
export function formOf(value: unknown, base: unknown, fill: Fill): Form {
  if (value === base) return 0;
  if (!isContainer(value)) {
    const amount = amountBetween(base, value);
    const hole = amount !== undefined ? '+' : typeof value === 'string' ? 't' : 'v';
    fill(hole, amount ?? value);
    return hole;
  }
  const members = Object.entries(value).map(([key, each]) => {
    const describe = TAKEN_WHOLE.has(key) ? formOfWhole : formOf;
    return [key, describe(each, memberOf(base, key), fill)] as const;
  });
  if (!hasSameKeys(value, base))
    return [Array.isArray(value) ? members.map(([, form]) => form) : Object.fromEntries(members)];
  const changed = members.filter(([, form]) => form !== 0);
  return changed.length === 0 ? 0 : Object.fromEntries(changed);
}

function formOfWhole(value: unknown, base: unknown, fill: Fill): Form {
  const text = JSON.stringify(value);
  if (text === JSON.stringify(base)) return 0;
  fill('j', text);
  return 'j';
}

/** The value that a form makes of `base`, with which it shares all that is unchanged. Throws if they do not fit. */
export function applyForm(form: unknown, base: unknown, fillingOf: (hole: Hole) => unknown): unknown {
  if (form === 0 && base !== undefined) return base;
  if (form === 't' || form === 'v') return fillingOf(form);
  if (form === 'j') return JSON.parse(String(fillingOf(form)));
  if (form === '+') return plus(base, fillingOf(form));
  const isNew = Array.isArray(form);
  const forms: unknown = isNew ? form[0] : form;
  const model = isNew ? forms : base;
  if (!isContainer(forms) || !isContainer(model)) throw new Error('its form does not fit the event that it changes');
  // Spreading defines own keys, so a key named __proto__ stays data when it is assigned below.
  const value = (Array.isArray(model) ? [...model] : { ...model }) as Fields;
  for (const key of Object.keys(forms)) {
    if (!Object.hasOwn(value, key)) throw new Error(`the event that it changes has no "${key}"`);
    value[key] = applyForm(forms[key], memberOf(base, key), fillingOf);
  }
  return value;
}

function amountBetween(base: unknown, value: unknown): number | undefined {
  if (typeof base !== typeof value) return undefined;
  const [from, to] = [counterOf(base), counterOf(value)];
  return from && to && from.stem === to.stem ? to.count - from.count : undefined;
}

function plus(base: unknown, amount: unknown): unknown {
  const counter = counterOf(base);
  if (!counter || typeof amount !== 'number') throw new Error('it adds to something that is no number');
  return typeof base === 'number' ? base + amount : counter.stem + String(counter.count + amount);
}

function counterOf(value: unknown): { stem: string; count: number } | undefined {
  if (typeof value === 'number')
    return Number.isInteger(value) && Math.abs(value) < 1e15 ? { stem: '', count: value } : undefined;
  if (typeof value !== 'string' || value.length > MAX_COUNTED_CHARS) return undefined;
  const found = COUNTER.exec(value);
  return found ? { stem: value.slice(0, found.index), count: Number(found[0]) } : undefined;
}

function isContainer(value: unknown): value is Fields {
  return isRecord(value) || Array.isArray(value);
}

function memberOf(container: unknown, key: string): unknown {
  return isContainer(container) && Object.hasOwn(container, key) ? container[key] : undefined;
}

function hasSameKeys(value: Fields, base: unknown): boolean {
  if (!isContainer(base) || Array.isArray(base) !== Array.isArray(value)) return false;
  const [keys, others] = [Object.keys(value), Object.keys(base)];
  return keys.length === others.length && keys.every((key, at) => key === others[at]);
}
