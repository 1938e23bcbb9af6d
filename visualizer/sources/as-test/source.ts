// Values as source text. Every text goes through `quoted`, so none can become code or a comment.

import { defined, isRecord } from '../../../src/internal/json.js';
import type { Reply } from '../../../src/testing/reply.js';

const LINE_CHARS = 90;
/** Characters that a reader of the test would not see, or that would reorder what they do see. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Source text, which `literal` writes as it stands. */
export class Code {
  constructor(readonly text: string) {}
}

/** A JSON value as an expression. It is broken into lines if it is long, with `indent` before each but the first. */
export function literal(value: unknown, indent = ''): string {
  if (value instanceof Code) return value.text;
  if (typeof value === 'string') return quoted(value);
  if (!Array.isArray(value) && !isRecord(value)) return JSON.stringify(value ?? null);
  const inner = `${indent}  `;
  const members = Array.isArray(value)
    ? value.map((item) => literal(item, inner))
    : Object.entries(value).flatMap(([key, each]) =>
        each === undefined ? [] : `${keyOf(key)}: ${literal(each, inner)}`,
      );
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const padding = Array.isArray(value) || members.length === 0 ? '' : ' ';
  const line = `${open}${padding}${members.join(', ')}${padding}${close}`;
  if (indent.length + line.length <= LINE_CHARS && !line.includes('\n')) return line;
  return `${open}\n${members.map((member) => `${inner}${member},\n`).join('')}${indent}${close}`;
}

/** The call of `reply` that builds this one. */
export function replySource(given: Reply, indent: string): string {
  const call = (name: string, ...args: unknown[]): string => {
    const needed = args.filter((arg, at) => at < args.length - 1 || !isRecord(arg) || Object.keys(defined(arg)).length);
    return `reply.${name}(${needed.map((arg) => literal(arg, indent)).join(', ')})`;
  };
  if (given.kind === 'httpError') return call('httpError', given.status, given.message, { code: given.code });
  if (given.kind !== 'message') return call('networkError');
  const { text, calls, usage, ending } = given;
  if (ending === 'filtered') return text ? call('filtered', text) : call('filtered');
  if (ending === 'cutOff') return call('cutOff', new Code(replySource({ ...given, ending: 'complete' }, indent)));
  const [first, second] = calls;
  if (!first) return call('text', text ?? '', { usage });
  if (second || text) return call('calls', calls, { text, usage });
  return call('call', first.name, first.args, { id: first.id, usage });
}

function keyOf(key: string): string {
  // Written in any other way, this key would set the object's prototype.
  if (key === '__proto__') return `[${quoted(key)}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? key : quoted(key);
}

function quoted(text: string): string {
  return JSON.stringify(text).replace(UNSEEN, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);
}
