import { type Fields, isRecord } from './json.js';
import { describe } from './text.js';

/** Throws a TypeError that names `path` and the fix, unless the value is acceptable. */
export type Check = (value: unknown, path: string) => void;

/** The longest delay that a timer can hold; a longer one would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function expecting(expected: string, test: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (!test(value)) throw new TypeError(`${path} must be ${expected}, but it is ${describe(value)}.`);
  };
}

export const anything: Check = () => {};
export const aString: Check = expecting('a string', (value) => typeof value === 'string');
export const aBoolean: Check = expecting('true or false', (value) => typeof value === 'boolean');
export const aFunction: Check = expecting('a function', (value) => typeof value === 'function');
export const anObject: Check = expecting('an object', isRecord);
export const aSignal: Check = expecting(
  'an AbortSignal',
  (value) => isRecord(value) && typeof value.aborted === 'boolean',
);
export const anInspector: Check = expecting(
  'a function or an observer',
  (value) => typeof value === 'function' || isRecord(value),
);
export const someText: Check = expecting(
  'a string that is not empty',
  (value) => typeof value === 'string' && value.trim() !== '',
);
export const aDuration: Check = expecting(
  `a number of milliseconds above 0 and at most ${MAX_TIMER_MS}`,
  (value) => typeof value === 'number' && value > 0 && value <= MAX_TIMER_MS,
);

export function anIntegerFrom(least: number): Check {
  return expecting(`an integer from ${least} up`, (value) => Number.isInteger(value) && (value as number) >= least);
}

export const aCount: Check = anIntegerFrom(0);
export const anAmount: Check = expecting('a number from 0 up', (value) => typeof value === 'number' && value >= 0);

export function optional(check: Check): Check {
  return (value, path) => value === undefined || check(value, path);
}

/** An object with all of these fields and no others, unless a field's check is `optional`. */
export function exactly(checks: Record<string, Check>): Check {
  return shape(checks, Object.keys(checks));
}

export function oneOf(choices: readonly string[]): Check {
  const expected = choices.map((choice) => `"${choice}"`).join(' or ');
  return expecting(expected, (value) => choices.includes(value as string));
}

export function listOf(check: Check): Check {
  return (value, path) => {
    expecting('a list', Array.isArray)(value, path);
    for (const [index, item] of (value as unknown[]).entries()) check(item, `${path}[${index}]`);
  };
}

/** Unknown fields are refused, since a misspelt `guardrails` or budget would otherwise switch it off in silence. */
export function shape(checks: Record<string, Check>, required: readonly string[] = []): Check {
  const known = Object.keys(checks);
  return (value, path) => {
    anObject(value, path);
    const fields = value as Fields;
    for (const key of Object.keys(fields)) {
      if (fields[key] === undefined || Object.hasOwn(checks, key)) continue;
      const fix = similarTo(key, known) ?? `one of: ${known.join(', ')}`;
      throw new TypeError(`${path}.${key} is not a known field; remove it, or use ${fix}.`);
    }
    for (const key of known) {
      if (fields[key] !== undefined || required.includes(key)) checks[key]?.(fields[key], `${path}.${key}`);
    }
  };
}

function similarTo(key: string, known: string[]): string | undefined {
  const stem = (name: string): string => name.toLowerCase().replace(/[_-]|m?s$/g, '');
  return known.find((name) => stem(name) === stem(key));
}
