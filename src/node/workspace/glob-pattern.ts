import { existsSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';

// picomatch takes these for a group, but in `app/(shop)/**` they are part of a name.
const PLAIN_PARENTHESES = /(?<![?*+@!\\])\(([^()|]*)\)/g;
const BRACKETS = /(?<!\\)[[\]]/g;

/** A glob as a regular expression. Brackets match as a set of characters, or as written: `[...slug]` is often a name. */
export function compileGlob(glob: string): RegExp {
  const escaped = glob.replace(PLAIN_PARENTHESES, '\\($1\\)');
  const readings = new Set([escaped, escaped.replace(BRACKETS, '\\$&')]);
  const sources = [...readings].map((reading) => picomatch.makeRe(reading, { dot: true, posix: true }).source);
  return new RegExp(sources.join('|'));
}

/** Splits a pattern into the path at its start and the glob that is left. A name that exists in `folder` is no glob. */
export function splitPattern(folder: string, pattern: string): { base: string; glob: string } {
  const segments = pattern.split('/');
  const isThere = (index: number): boolean => existsSync(join(folder, ...segments.slice(0, index + 1)));
  // An absolute pattern does not start in the folder.
  const missing = segments.findIndex((segment, index) => segment === '' || segment.includes('*') || !isThere(index));
  if (missing === -1) return { base: pattern, glob: '' };
  const rest = segments.slice(missing).join('/');
  // Only at the very start does "!" negate.
  const { base, glob, negated } = picomatch.scan(missing > 0 ? rest.replace(/^!(?!\()/, '\\!') : rest);
  if (negated) throw new Error('A pattern cannot start with "!". Match the files that you want.');
  return { base: [...segments.slice(0, missing), base.replace(/\\(\W)/g, '$1')].join('/'), glob };
}
