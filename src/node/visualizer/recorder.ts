import { randomBytes } from 'node:crypto';
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import type { InspectionEvent } from 'xstate';
import { COMPACT_FIELDS, type CompactOptions } from '../../inspect/compact.js';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { readRecording } from '../../inspect/recording.js';
import { translator } from '../../inspect/translate.js';
import { type RecordingWriter, recordingWriter, VERSION_1_WRITER } from '../../inspect/write-recording.js';
import { expecting, shape, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { decoderFor } from '../decode-text.js';

const NEWLINE = 0x0a;
const aVersion = expecting('1 or 2', (value) => value === 1 || value === 2);

/** What is left out of the events. A text is cut at 100,000 characters by default. */
export type CaptureOptions = Partial<CompactOptions>;

export function captureOptions({ redact, maxTextChars = 100_000 }: CaptureOptions): CompactOptions {
  return { redact, maxTextChars };
}

/** What `recordTo` takes. */
export interface RecordOptions extends CaptureOptions {
  /**
   * The version of the format. Version 1 is some ten times the size, but has a whole event on each line, for a program
   * of your own to parse. By default a recording that exists keeps its version, and a new one has version 2.
   */
  version?: 1 | 2;
}

/** Writes runs to a file. */
export interface Recorder {
  /** Pass this as a loop's or an actor's `inspect`. */
  inspect: (event: InspectionEvent) => void;
  /** Closes the file. It throws if a write had failed. */
  close: () => void;
}

/**
 * Records runs to a JSON Lines file, for the visualizer to open. Each event is written at once, so a crash loses at
 * most the last line. A recording that exists is added to; any other file is refused.
 *
 * @example
 * const recorder = recordTo('run.jsonl');
 * await writer.loop({ model, inspect: recorder.inspect }).run(prompt);
 * recorder.close();
 */
export function recordTo(path: string, options: RecordOptions = {}): Recorder {
  shape({ ...COMPACT_FIELDS, version: aVersion })(options, 'recordTo: options');
  const { write, close } = openRecording(path, options.version);
  return { inspect: translator(write, captureOptions(options)), close };
}

/** The file cannot take a recording. */
export class RecordingFileError extends Error {}

export function openRecording(
  path: string,
  version?: number,
): { write: (event: InspectedEvent) => void; close: () => void } {
  someText(path, "The recording's path");
  let file: number | undefined;
  let writer: RecordingWriter;
  let failure: unknown;
  try {
    const found = prepare(path);
    // Named at random, since another program may be recording to the same file.
    writer =
      (version ?? found.version) === 1 ? VERSION_1_WRITER : recordingWriter(randomBytes(3).toString('base64url'));
    const needsHeader = writer !== VERSION_1_WRITER || found.version === undefined;
    file = openSync(path, 'a');
    appendFileSync(file, (found.lacksNewline ? '\n' : '') + (needsHeader ? writer.header : ''));
  } catch (error) {
    throw new RecordingFileError(`Cannot record to ${path}: ${messageOf(error)}`, { cause: error });
  }
  return {
    write(event) {
      try {
        if (file !== undefined && !failure) appendFileSync(file, writer.linesOf(event));
      } catch (error) {
        failure = error;
      }
    },
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
      if (failure) throw new Error(`The recording ${path} is incomplete: ${messageOf(failure)}`, { cause: failure });
    },
  };
}

/** Readies the file for more lines. It gives the file's version, if it has one, and whether its last line is open. */
function prepare(path: string): { version?: number; lacksNewline?: boolean } {
  mkdirSync(dirname(path), { recursive: true });
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  if (bytes.length === 0) return {};
  const decoder = decoderFor(bytes);
  const { version, endsInCut } = readRecording(decoder.decode(bytes));
  if (decoder.encoding !== 'utf-8')
    throw new Error('It is UTF-16, and lines are added in UTF-8; save it as UTF-8, or record to another file.');
  if (!endsInCut) return { version, lacksNewline: bytes.at(-1) !== NEWLINE };
  // In Latin-1 a character is a byte, even where the cut has split one.
  const lines = bytes.toString('latin1').replace(/\r/g, '\n').trimEnd();
  truncateSync(path, lines.lastIndexOf('\n') + 1);
  return { version };
}
