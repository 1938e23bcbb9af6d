import { type Check, expecting, optional } from '../internal/check.js';
import { isRecord } from '../internal/json.js';

// The operating system ends a string at its first NUL.
export const isSystemString = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');
export const isFilled = (value: unknown): boolean => isSystemString(value) && value.trim() !== '';

export const aPath: Check = expecting('the path of a folder, such as process.cwd()', isFilled);
export const aCommand: Check = expecting('a shell command, such as "npm test"', isFilled);

/** Unlike `expecting`, it does not quote the value, which may be a credential. */
export function discreetly(expected: string, test: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (!test(value)) throw new TypeError(`${path} must be ${expected}.`);
  };
}

const aSetting = optional(discreetly('a string without NUL, or undefined to remove the variable', isSystemString));

export const anEnvironment: Check = (value, path) => {
  discreetly('an object of names and values', isRecord)(value, path);
  for (const [name, setting] of Object.entries(value as object)) aSetting(setting, `${path}.${name}`);
};
