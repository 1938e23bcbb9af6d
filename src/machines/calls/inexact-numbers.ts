import { excerpt } from '../../internal/text.js';

/** Sixteen digits, or an exponent of three, are the least that can go wrong. */
const SUSPECT = /\d{16}|\d[eE][+-]?\d{3}/;
const ESCAPES = /\\./g;
const STRINGS = /"[^"]*"/g;
const NUMBERS = /-?\d[\d.eE+-]*/g;

/** Words the problem with a JSON text that holds a number which parsing would change, such as a 64-bit id. */
export function inexactNumberIn(json: string): string | undefined {
  if (!SUSPECT.test(json)) return undefined;
  const number = json.replace(ESCAPES, '').replace(STRINGS, '""').match(NUMBERS)?.find(isInexact);
  if (number === undefined) return undefined;
  return `the number ${excerpt(number, 40)} cannot be passed on exactly. If a string may stand there, send it in quotes.`;
}

// A fraction or an exponent marks a measurement, which nobody expects to be exact in its last digits.
function isInexact(number: string): boolean {
  const value = Number(number);
  return !Number.isFinite(value) || (/^-?\d+(\.0+)?$/.test(number) && !Number.isSafeInteger(value));
}
