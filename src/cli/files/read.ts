import { readFileSync } from 'node:fs';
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
  try {
    const text = decodeText(bytes, { fatal: true });
    if (!text.includes('\0')) return text;
  } catch {
    // Reported below.
  }
  throw new UsageError(`${name} is not UTF-8 text; ${fix}.`);
}
