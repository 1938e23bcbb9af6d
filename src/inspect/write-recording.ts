import type { InspectedEvent } from './protocol.js';
import { FORMAT, type Recording, VERSION } from './recording.js';
import { SectionWriter, type WriterName } from './section.js';

/** A new section begins after this many characters, so that a writer which runs for months stays small. */
const SECTION_CHARS = 2_000_000;

/** Writes one version of the format. Each text that it gives ends with a newline. */
export interface RecordingWriter {
  header: string;
  linesOf: (event: InspectedEvent) => string;
}

export const VERSION_1_WRITER: RecordingWriter = {
  header: `${JSON.stringify({ format: FORMAT, version: 1 })}\n`,
  linesOf: (event) => `${JSON.stringify(event)}\n`,
};

export function recordingWriter(writer: WriterName = 0): RecordingWriter {
  const header = `${JSON.stringify({ format: FORMAT, version: VERSION, writer })}\n`;
  let section = new SectionWriter(writer);
  return {
    header,
    linesOf(event) {
      const isFull = section.chars > SECTION_CHARS;
      if (isFull) section = new SectionWriter(writer);
      return `${isFull ? header : ''}${section.lineOf(event)}\n`;
    },
  };
}

export function writeRecording({ events, isCutShort }: Pick<Recording, 'events'> & Partial<Recording>): string {
  const { header, linesOf } = recordingWriter();
  // A copy of a recording that was cut short must not pass for a whole one.
  return header + events.map(linesOf).join('') + (isCutShort ? '[' : '');
}

/** The visualizer's page with a recording inside. With every `<` escaped, no text in it can end its element. */
export function embedRecording(page: string, recording: string): string {
  const data = JSON.stringify(recording).replaceAll('<', '\\u003c');
  return page.replace(/(id="recording">)[^<]*/, (_, opening: string) => opening + data);
}
