import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import type { InspectionEvent } from 'xstate';
import { type CompactOptions, MIN_TEXT_CHARS } from '../../inspect/compact.js';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { RECORDING_HEADER, readRecording } from '../../inspect/recording.js';
import { translator } from '../../inspect/translate.js';
import { aFunction, anIntegerFrom, type Check, shape, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';

/** What is left out of the events. A text is cut at 100,000 characters by default. */
export type CaptureOptions = Partial<CompactOptions>;

export const CAPTURE_FIELDS: Record<string, Check> = { redact: aFunction, maxTextChars: anIntegerFrom(MIN_TEXT_CHARS) };

export function captureOptions({ redact, maxTextChars = 100_000 }: CaptureOptions): CompactOptions {
  return { redact, maxTextChars };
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
export function recordTo(path: string, options: CaptureOptions = {}): Recorder {
  shape(CAPTURE_FIELDS)(options, 'recordTo: options');
  const { write, close } = openRecording(path);
  return { inspect: translator(write, captureOptions(options)), close };
}

export function openRecording(path: string): { write: (event: InspectedEvent) => void; close: () => void } {
  someText(path, "The recording's path");
  let file: number | undefined;
  let failure: unknown;
  try {
    const start = prepare(path);
    file = openSync(path, 'a');
    appendFileSync(file, start);
  } catch (error) {
    throw new Error(`Cannot record to ${path}: ${messageOf(error)}`, { cause: error });
  }
  return {
    write(event) {
      try {
        if (file !== undefined && !failure) appendFileSync(file, `${JSON.stringify(event)}\n`);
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

/** Readies the file for more lines, and gives what must be written before them. */
function prepare(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  if (bytes.length === 0) return `${RECORDING_HEADER}\n`;
  const text = bytes.toString();
  if (!readRecording(text).isCutShort) return text.endsWith('\n') ? '' : '\n';
  // In the middle of the file, the unfinished line would be a fault.
  truncateSync(path, Buffer.byteLength(text.slice(0, text.trimEnd().lastIndexOf('\n') + 1)));
  return '';
}
