// A recording is JSON Lines. An object is a header or, as in version 1, a whole event. A list is a line of a section.

import { messageOf } from '../internal/fault.js';
import { type Fields, isRecord, tryParse } from '../internal/json.js';
import type { InspectedEvent } from './protocol.js';
import { SectionReader } from './section.js';

export const FORMAT = 'loopchart.recording';
export const VERSION = 2;

/** Where a header follows a line that had no newline, as when a recording is joined to one that was cut. */
const JOINT = /(?=\{"format":"loopchart\.recording"[^{}]*\}$)/;

export const CUT_SHORT_NOTICE = 'The recording was cut short. It is shown up to the cut.';
export const NO_RUN_NOTICE = 'The recording holds no run.';

export interface Recording {
  /** They share the parts that are equal, so they must not be changed. */
  events: readonly InspectedEvent[];
  /** A line is unfinished, as a crash leaves it. */
  isCutShort: boolean;
}

/** What reading tells of a recording besides. */
export interface ReadRecording extends Recording {
  /** The newest version among its headers. */
  version: number;
  /** The unfinished line is the last. */
  endsInCut: boolean;
}

/** Reads a recording up to any cut at its end. For any other fault it throws, naming the line. */
export function readRecording(text: string): ReadRecording {
  const reading = readInSteps(text);
  for (;;) {
    const step = reading.next();
    if (step.done) return step.value;
  }
}

/** `readRecording`, for a caller that must stay responsive. Before each line it yields the share that it has read. */
export function* readInSteps(text: string): Generator<number, ReadRecording> {
  const lines = text
    .split(/\r\n?|\n/)
    .flatMap((whole, index) => partsOf(whole.trim()).map((line) => ({ line, number: index + 1 })));
  const [head] = lines;
  if (!head) throw new Error('The recording is empty.');
  if (!isHeader(tryParse(head.line))) {
    const header = JSON.stringify({ format: FORMAT, version: VERSION, writer: 0 });
    throw new Error(`This is no loopchart recording: line ${head.number} should be a header such as ${header}.`);
  }

  const recording = { events: [] as InspectedEvent[], version: 1, isCutShort: false, endsInCut: false };
  const sections = new Map<unknown, SectionReader>();
  for (const [index, { line, number }] of lines.entries()) {
    yield index / lines.length;
    const value = tryParse(line);
    if (value === undefined) {
      const next = lines[index + 1];
      const isCut = isUnfinished(line) && (!next || isHeader(tryParse(next.line)));
      if (!isCut) throw new Error(`Line ${number} of the recording is not JSON.`);
      Object.assign(recording, { isCutShort: true, endsInCut: !next });
    } else if (isHeader(value)) {
      if (value.version > VERSION) {
        throw new Error(
          `Line ${number} gives the newer version ${value.version}, and this loopchart reads up to ${VERSION}; upgrade loopchart.`,
        );
      }
      recording.version = Math.max(recording.version, value.version);
      if (value.version > 1) sections.set(value.writer, new SectionReader());
    } else {
      const event = Array.isArray(value) ? eventOf(value, sections.get(value[0]), number) : value;
      if (!isInspectedEvent(event)) throw new Error(`Line ${number} of the recording is no inspection event.`);
      recording.events.push(event);
    }
  }
  return recording;
}

function partsOf(line: string): string[] {
  return (line.includes(FORMAT) ? line.split(JOINT) : [line]).filter((part) => part.trim() !== '');
}

function eventOf(line: unknown[], section: SectionReader | undefined, number: number): unknown {
  try {
    if (!section) throw new Error('no header before it names its writer');
    return section.eventOf(line);
  } catch (error) {
    throw new Error(`Line ${number} of the recording cannot be read: ${messageOf(error)}.`, { cause: error });
  }
}

/** The line stops before its brackets are closed. After a power cut, it can also be all zeros. */
function isUnfinished(line: string): boolean {
  const marks = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?/g, '');
  return line.startsWith('\0') || (/^[{[]/.test(line) && marks.split(/[{[]/).length > marks.split(/[}\]]/).length);
}

function isHeader(value: unknown): value is Fields & { version: number } {
  return isRecord(value) && value.format === FORMAT && Number.isInteger(value.version) && Number(value.version) >= 1;
}

export function isInspectedEvent(value: unknown): value is InspectedEvent {
  if (!isRecord(value) || typeof value.sessionId !== 'string' || !/^\d+$/.test(String(value.createdAt))) return false;
  if (value.type === '@xstate.actor') return true;
  if (value.type === '@xstate.snapshot') return isRecord(value.snapshot);
  return value.type === '@xstate.event' && isRecord(value.event) && typeof value.event.type === 'string';
}

/** The first actor that the visualizer can show: a machine that has a snapshot. */
export function firstRunIn({ events }: Recording): string | undefined {
  const machines = new Set<string>();
  return events.find((event) => {
    if (event.type === '@xstate.actor' && hasStates(tryParse(event.definition))) machines.add(event.sessionId);
    return event.type === '@xstate.snapshot' && machines.has(event.sessionId);
  })?.sessionId;
}

function hasStates(definition: unknown): boolean {
  return isRecord(definition) && isRecord(definition.states);
}
