import type { ReadStream } from 'node:fs';
import { constants, lstat, open } from 'node:fs/promises';
import { StreamScrubber } from '../../internal/secrets.js';
import type { ToolContext } from '../../tools/define-tool.js';
import { decoderFor } from '../decode-text.js';
import { encodeLike } from './encode-like.js';
import { lineBreakOf } from './line-endings.js';

/** The most of a file that is held in memory at once. */
export const MAX_LOADED_BYTES = 10_000_000;

/** The file holds something other than text. */
export class BinaryFileError extends Error {
  constructor() {
    super('This is a binary file, or text in UTF-32 or unmarked UTF-16. Inspect or convert it with another tool.');
  }
}

/** A file, or the start of a huge one, as text. */
export interface LoadedFile {
  text: string;
  bytes: Buffer;
  /** The name of the encoding that it was read in, such as "UTF-8". */
  encoding: string;
  isWhole: boolean;
  /** Whether encoding `text` again gives the bytes that were read. */
  isLossless: boolean;
}

/** A file's bytes. It stops reading once it has more than `maxBytes`. */
export async function readBytes(location: string, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  const stream = await openStream(location, { signal, end: maxBytes });
  return Buffer.concat(await stream.toArray());
}

/** Reads a file into memory, up to {@link MAX_LOADED_BYTES}. */
export async function loadFile(location: string, signal: AbortSignal): Promise<LoadedFile> {
  const bytes = await readBytes(location, MAX_LOADED_BYTES, signal);
  const isWhole = bytes.length <= MAX_LOADED_BYTES;
  const decoder = decoderFor(bytes);
  // The start of a huge file may end inside a character, which is then left out.
  const text = decoder.decode(bytes, { stream: !isWhole });
  const again = encodeLike(bytes, text);
  const isLossless = again.equals(isWhole ? bytes : bytes.subarray(0, again.length));
  return { text, bytes, encoding: decoder.encoding.toUpperCase(), isWhole, isLossless };
}

type Reading = Pick<ToolContext, 'signal' | 'secrets'>;

/**
 * Streams a text file of any size as batches of lines, without their endings. A line is cut to `maxLineChars + 1`
 * characters, so that the caller can tell that it was too long. Secrets are replaced before that.
 */
export async function* readLines(location: string, maxLineChars: number, reading: Reading): AsyncIterable<string[]> {
  const cut = (line: string): string => line.slice(0, maxLineChars + 1);
  let lineBreak: RegExp | undefined;
  let unfinished = '';
  for await (const text of readText(location, reading)) {
    if (text.includes('\0')) throw new BinaryFileError();
    if (/[\r\n]/.test(text)) lineBreak ??= lineBreakOf(text);
    const lines = lineBreak ? text.split(lineBreak) : [text];
    lines[0] = unfinished.length > maxLineChars ? unfinished : unfinished + lines[0];
    unfinished = cut(lines.pop() ?? '');
    if (lines.length > 0) yield lines.map(cut);
  }
  if (unfinished !== '') yield [unfinished];
}

/** Decoded and scrubbed pieces of a file, none of which ends inside a character or a CRLF. */
async function* readText(location: string, { signal, secrets }: Reading): AsyncIterable<string> {
  const scrubber = new StreamScrubber(secrets);
  let decoder: TextDecoder | undefined;
  let held = '';
  for await (const chunk of await openStream(location, { signal })) {
    decoder ??= decoderFor(chunk);
    const text = held + scrubber.push(decoder.decode(chunk, { stream: true }));
    held = text.endsWith('\r') ? '\r' : '';
    yield text.slice(0, text.length - held.length);
  }
  yield held + scrubber.push(decoder?.decode() ?? '') + scrubber.end();
}

async function openStream(location: string, options: { signal: AbortSignal; end?: number }): Promise<ReadStream> {
  const stats = await lstat(location);
  if (stats.isDirectory()) throw new Error('This is a folder. Give the path of a file; glob lists them.');
  if (!stats.isFile()) throw new Error('This is a pipe, socket or device. Give the path of a regular file.');
  // The flags cover a link or a pipe that was put there since the look above.
  const file = await open(location, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  return file.createReadStream(options);
}
