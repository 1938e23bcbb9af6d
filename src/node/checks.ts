import { anObject, type Check, expecting } from '../internal/check.js';

// The operating system ends a string at its first NUL.
export const isSystemString = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');
export const isFilled = (value: unknown): boolean => isSystemString(value) && value.trim() !== '';

export const aPath: Check = expecting('the path of a folder, such as process.cwd()', isFilled);
export const aCommand: Check = expecting('a shell command, such as "npm test"', isFilled);

export const anEnvironment: Check = (value, path) => {
  anObject(value, path);
  for (const [name, setting] of Object.entries(value as object)) {
    // The value is not quoted: it may be a credential.
    if (setting !== undefined && !isSystemString(setting)) {
      throw new TypeError(`${path}.${name} must be a string without NUL, or undefined to remove the variable.`);
    }
  }
};
