import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** The bytes of `text`, in the encoding and with the byte order mark of the file that it replaces. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  if (encoding === null) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
