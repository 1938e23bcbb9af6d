import type { PendingRequest } from '../../src/domain/pending.js';
import { showArguments } from '../../src/domain/show-arguments.js';
import { isRecord } from '../../src/internal/json.js';
import { visible } from '../../src/internal/text.js';
import { textOf } from './format.js';

const MAX_LINE_CHARS = 64;

/** All that a request would let happen, as text with nothing hidden: on one line if it is short, else by argument. */
export function detailsOf({ call, data }: PendingRequest): string {
  const line = `${call?.name} ${textOf(call?.args)}`;
  const isShort = line.length <= MAX_LINE_CHARS || !isRecord(call?.args);
  const lines = isShort ? [line] : [call.name, ...showArguments(call.args)];
  return visible([...lines, ...(data === undefined ? [] : [textOf(data)])].join('\n'));
}

/** Any value as text with nothing hidden. */
export function shown(value: unknown): string {
  return visible(textOf(value));
}
