import { attempt } from '../internal/attempt.js';

const TOKEN = /\\[pPu]\{[^}]*\}|\\[^]|\[\^?(?:\[:\w+:\]|\\[^]|[^\]\\])*\]|\{\d*,?\d*\}|\(\?P?<\w+>|[^]/gu;
const IN_CLASS = /\[:\w+:\]|\\[pPu]\{[^}]*\}|\\x..|\\u....|\\[dsw]-|-\\[dsw]|\\[^]|[a-z]-[a-z]|[^]/giu;
const FOREIGN = /^\(\?[a-z]+\)|\[:\w+:\]/;
const POSIX: Record<string, string> = {
  '[:alpha:]': 'a-zA-Z',
  '[:alnum:]': 'a-zA-Z0-9',
  '[:digit:]': '0-9',
  '[:xdigit:]': '0-9a-fA-F',
  '[:lower:]': 'a-z',
  '[:upper:]': 'A-Z',
  '[:space:]': '\\s',
  '[:word:]': '\\w',
};
const OUTSIDE_CLASS: Record<string, string> = {
  '\\A': '^',
  '\\Z': '$',
  '\\z': '$',
  '{': '\\{',
  '}': '\\}',
  '{}': '\\{\\}',
  ']': '\\]',
};

/**
 * A pattern as the validator needs it, for JavaScript's `u` flag, or undefined if it cannot be put so.
 * Servers publish the dialects of Python, Go and PCRE.
 */
export function readPattern(pattern: string): string | undefined {
  if (!FOREIGN.test(pattern) && compiles(pattern)) return pattern;
  const [opening = '', flags = ''] = /^\(\?([isu]+)\)/.exec(pattern) ?? [];
  const anyCase = (token: string): string =>
    flags.includes('i') && /^[a-z](-[a-z])?$/i.test(token) ? token.toLowerCase() + token.toUpperCase() : token;
  const inClass = (token: string): string =>
    POSIX[token] ?? (/^(\\\w-|-\\\w)$/.test(token) ? token.replace('-', '\\-') : anyCase(plainEscape(token)));

  const source = pattern.slice(opening.length).replace(TOKEN, (token) => {
    if (token.startsWith('[')) return token.replace(/(?<=^\[)[^]*(?=\]$)/, (body) => body.replace(IN_CLASS, inClass));
    if (token === '.' && flags.includes('s')) return '[^]';
    if (anyCase(token) !== token) return `[${anyCase(token)}]`;
    return OUTSIDE_CLASS[token] ?? plainEscape(token).replace('(?P<', '(?<').replace(/^\{,/, '{0,');
  });
  return !/\[:\w+:\]/.test(source) && compiles(source) ? source : undefined;
}

/** Other dialects let any punctuation be escaped. */
function plainEscape(token: string): string {
  return /^\\[^a-z\d]$/iu.test(token) ? `\\u{${token.codePointAt(1)?.toString(16)}}` : token;
}

function compiles(source: string): boolean {
  return attempt(() => new RegExp(source, 'u')) !== undefined;
}
