import { readFileSync } from 'node:fs';
import { attempt } from '../../internal/attempt.js';
import { toFault } from '../../internal/fault.js';
import { decodeText } from '../../node/decode-text.js';
import { UsageError } from '../exit.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code = '', message } = toFault(error);
    throw new UsageError(`Cannot read ${path}: ${CAUSES[code] ?? message}.`, { cause: error });
  }
}

/** The text in UTF-8, or in UTF-16 with a byte order mark. Anything else is refused rather than misread. */
export function decode(bytes: Buffer, name: string, fix = 'save it as UTF-8'): string {
  const text = attempt(() => decodeText(bytes, { fatal: true }));
  if (text !== undefined && !text.includes('\0')) return text;
  throw new UsageError(`${name} is not UTF-8 text; ${fix}.`);
}
