import { isRecord, tryParse } from '../internal/json.js';
import type { InspectedEvent } from './protocol.js';

const FORMAT = 'loopchart.recording';
const VERSION = 1;

/** The first line of a recording. Each further line is one inspection event. */
export const RECORDING_HEADER: string = JSON.stringify({ format: FORMAT, version: VERSION });

export const CUT_SHORT_NOTICE = 'The recording was cut short. It is shown up to the cut.';

export interface Recording {
  events: InspectedEvent[];
  /** The last line is unfinished, as a crash leaves it. */
  isCutShort: boolean;
}

export function writeRecording(events: readonly InspectedEvent[]): string {
  return `${[RECORDING_HEADER, ...events.map((event) => JSON.stringify(event))].join('\n')}\n`;
}

/** Reads a recording up to any cut at its end. For any other fault it throws, naming the line. */
export function readRecording(text: string): Recording {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => line !== '');
  const [head, ...rest] = lines;
  if (!head) throw new Error('The recording is empty.');
  const header = tryParse(head.line);
  if (!isRecord(header) || header.format !== FORMAT || !isVersion(header.version)) {
    throw new Error(`This is no loopchart recording: line ${head.number} should be ${RECORDING_HEADER}.`);
  }
  if (header.version > VERSION) {
    throw new Error(
      `Line ${head.number} gives the newer version ${header.version}, and this loopchart reads up to ${VERSION}; upgrade loopchart.`,
    );
  }

  const events: InspectedEvent[] = [];
  for (const [index, { line, number }] of rest.entries()) {
    // Recordings may be joined end to end.
    if (line === RECORDING_HEADER) continue;
    const event = tryParse(line);
    // After a power cut, a file can end in zeros.
    const isUnfinished = index === rest.length - 1 && /^[{\0]/.test(line) && !/[\r\n]\s*$/.test(text.slice(-8));
    if (event === undefined && isUnfinished) return { events, isCutShort: true };
    if (!isInspectedEvent(event)) {
      throw new Error(
        `Line ${number} of the recording is ${event === undefined ? 'not JSON' : 'no inspection event'}.`,
      );
    }
    events.push(event);
  }
  return { events, isCutShort: false };
}

function isVersion(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 1;
}

export function isInspectedEvent(value: unknown): value is InspectedEvent {
  if (!isRecord(value) || typeof value.sessionId !== 'string' || !/^\d+$/.test(String(value.createdAt))) return false;
  if (value.type === '@xstate.actor') return true;
  if (value.type === '@xstate.snapshot') return isRecord(value.snapshot);
  return value.type === '@xstate.event' && isRecord(value.event) && typeof value.event.type === 'string';
}

/** The visualizer's page with a recording inside. With every `<` escaped, no text in it can end its element. */
export function embedRecording(page: string, recording: string): string {
  const data = JSON.stringify(recording).replaceAll('<', '\\u003c');
  return page.replace(/(id="recording">)[^<]*/, (_, opening: string) => opening + data);
}
