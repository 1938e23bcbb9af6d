import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { recordingToHtml, recordTo } from 'loopchart/node';
import { assertInvariants, readTraces, reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { readRecording } from '../../src/inspect/recording.js';
import { writeRecording } from '../../src/inspect/write-recording.js';
import { callAdd, play } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { playStory } from './stage.js';

// These files are what users have on their disks. They are never written again.
const fixture = (name) => readFileSync(new URL(`../fixtures/recordings/${name}.jsonl`, import.meta.url), 'utf8');
const linesOf = (text) => text.trimEnd().split('\n');
const parsed = (text) =>
  linesOf(text)
    .slice(1)
    .map((line) => JSON.parse(line));
const eventsOf = (text) => readRecording(text).events;
const [V1, V2] = [fixture('v1-team'), fixture('v2-team')];
/** The fixture of version 2 holds the same events as that of version 1. */
const EVENTS = parsed(V1);

async function recordStory(path, options?) {
  const recorder = recordTo(path, options);
  await playStory(recorder.inspect);
  recorder.close();
  return readFileSync(path, 'utf8');
}

describe.each([
  [1, V1],
  [2, V2],
])('a recording of version %i', (version, text) => {
  const lines = linesOf(text);
  const cut = text.slice(0, -10);

  it.each([
    ['as it was written', text],
    ['with a byte-order mark and CRLF', `\ufeff${lines.join('\r\n')}`],
    ['with blank lines', `\n${lines.join(' \n\n')}\n\n`],
  ])('opens whole %s', (_, given) => {
    const { events, isCutShort } = readRecording(given);
    expect([JSON.stringify(events), isCutShort]).toEqual([JSON.stringify(EVENTS), false]);
  });

  it.each([
    ['in a line', cut],
    ['that an editor gave a final newline', `${cut}\r\n`],
    ['that left zeros', lines.with(-1, '\0'.repeat(50)).join('\n')],
  ])('opens up to a cut %s', (_, given) => {
    expect(readRecording(given)).toMatchObject({ events: EVENTS.slice(0, -1), isCutShort: true });
  });

  it('loses only the last line, wherever it is cut', () => {
    for (let length = lines[0].length + 1; length < text.length; length += Math.floor(text.length / 60)) {
      const start = text.slice(0, length);
      const whole = start.split('\n').length - (text[length] === '\n' ? 1 : 2);
      expect(eventsOf(start)).toHaveLength(whole);
    }
  });

  it.each([
    ['whole', text, EVENTS],
    ['with no final newline', text.trimEnd(), EVENTS],
    ['cut', cut, EVENTS.slice(0, -1)],
    ['cut, with a final newline', `${cut}\n`, EVENTS.slice(0, -1)],
  ])('can be joined to either version, and recorded to, when it is %s', async (_, first, events) => {
    for (const second of [V1, V2]) expect(eventsOf(first + second)).toEqual([...events, ...EVENTS]);

    const path = join(tempFolder(), 'run.jsonl');
    writeFileSync(path, first);
    const longer = await recordStory(path, { redact: (words) => words.replaceAll('unlucky', '***') });
    const recording = readRecording(longer);
    expect(recording).toMatchObject({ version, isCutShort: false });
    expect(recording.events.slice(0, events.length)).toEqual(events);
    expect(recording.events.findLast(({ event }) => event?.type === 'denial').event.reason).toBe('***');
  });

  it('gives its traces', () => {
    const traces = readTraces(text);
    expect(traces.map(({ agent }) => agent)).toEqual(['lead', 'helper']);
    assertInvariants(traces);
  });

  it.each([
    [`${text.trimEnd()},\n`, `Line ${lines.length} of the recording is not JSON`],
    [lines.with(0, lines[0].replace(/\d/, '0.5')).join('\n'), 'line 1 should be'],
    [text.replace('createdAt', 'at'), 'Line 2 of the recording is no inspection event'],
    [lines.with(0, lines[0].replace(/\d/, '3')).join('\n'), 'Line 1 gives the newer version 3'],
    [`${text}{"format":"loopchart.recording","version":3}`, `Line ${lines.length + 1} gives the newer version 3`],
    [lines.with(4, lines[4].slice(0, 10)).join('\n'), 'Line 5 of the recording is not JSON'],
    [lines.with(2, '{"a":1}').join('\n'), 'Line 3 of the recording is no inspection event'],
  ])('that is bad gets a message with the line: %#', (given, message) => {
    expect(() => recordingToHtml(given)).toThrow(message);
  });
});

describe('version 2', () => {
  const lines = linesOf(V2);
  const changed = (at, change) => lines.with(at, JSON.stringify(change(JSON.parse(lines[at]))));

  it.each([
    [lines.toSpliced(20, 1), /Line 21 .* missing, repeated or out of order/],
    [lines.toSpliced(20, 0, lines[20]), /Line 22 .* missing, repeated or out of order/],
    [changed(20, (line) => line.with(0, 'other')), /Line 21 .* no header before it names its writer/],
    [changed(20, (line) => line.with(3, 9999)), /Line 21 .* 9999, which no earlier line gives/],
    [changed(20, (line) => [...line, 1]), /Line 21 .* values, and its form takes/],
    [changed(20, (line) => [...line.slice(0, 2), 1, { other: 'v' }, 1]), /Line 21 .* has no "other"/],
    [changed(20, (line) => [...line.slice(0, 2), 1, { type: '+' }, 1]), /Line 21 .* no number/],
    [changed(20, (line) => [...line.slice(0, 2), 99, { type: 't' }, 1]), /Line 21 .* does not fit/],
  ])('refuses a line that does not follow from those before it: %#', (given, message) => {
    expect(() => readRecording(given.join('\n'))).toThrow(message);
  });

  it('reads two writers at once, a resumed run, and a long text that is written by its start', () => {
    const traces = readTraces(fixture('v2'));
    const endings = traces.map(({ steps }) => steps.flatMap(({ status }) => status ?? []));
    expect(endings).toEqual([['pending', 'done'], ['done']]);
    expect(traces[0].messages.map(({ content }) => content)).toContain('A line of the ledger. '.repeat(40));
    assertInvariants(traces);
  });

  it('gives back any events exactly, with the order of their keys', () => {
    const long = 'é😀'.repeat(100);
    const text = fc.oneof(
      fc.constantFrom('t', '+', 'a:9', 'a:10', 'a:010', 'a:0', '-1', '9'.repeat(15), '9'.repeat(16), '\u2028\r'),
      fc.tuple(fc.nat(300), fc.string()).map(([length, rest]) => long.slice(0, length) + rest),
      fc.constant('{"format":"loopchart.recording","version":1}'),
    );
    const key = fc.constantFrom('a', 'b', '0', '1', 'args', 'length', '__proto__', 'constructor', 'context');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, true, 0, 1, -5, 0.1, 1e21, 2 ** 53, -(2 ** 53), { format: 'loopchart.recording' }),
        text,
        fc.array(tie('value'), { maxLength: 3 }),
        fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
      ),
    }));
    const event = value.map((data) => ({
      type: '@xstate.snapshot',
      sessionId: 'x:0',
      createdAt: '1',
      snapshot: { context: { data } },
    }));
    const isLossless = (events) => JSON.stringify(eventsOf(writeRecording({ events }))) === JSON.stringify(events);
    fc.assert(fc.property(fc.array(event, { size: 'medium', maxLength: 30 }), isLossless), { seed: 1, numRuns: 300 });
  });

  it('begins new sections, so that its writer stays small', () => {
    const events = EVENTS.slice(0, 50).map((event, at) => ({ ...event, more: String(at).padEnd(100_000, '.') }));
    const text = writeRecording({ events });
    expect(text.match(/^\{"format"/gm)).toHaveLength(3);
    expect(eventsOf(text)).toEqual(events);
  });
});

describe('recordTo', () => {
  it('writes a long run in a tenth of the size of version 1, and so does recordingToHtml', async () => {
    const paths = ['1', '2'].map((name) => join(tempFolder(), name));
    const recorders = [recordTo(paths[0], { version: 1 }), recordTo(paths[1])];
    const inspect = (event) => recorders.forEach((recorder) => recorder.inspect(event));
    const script = [...Array.from({ length: 200 }, (_, turn) => callAdd(turn, 1)), reply.text('Done.')];
    await play(script, { options: { inspect, maxTurns: 300 } });
    for (const recorder of recorders) recorder.close();
    const [old, now] = paths.map((path) => readFileSync(path, 'utf8'));
    expect(eventsOf(now)).toHaveLength(parsed(old).length);
    expect(now.length).toBeLessThan(old.length / 10);
    const emptyPage = recordingToHtml(linesOf(old)[0]);
    expect(recordingToHtml(old).length - emptyPage.length).toBeLessThan(old.length / 10);
  });

  it('lets two recorders write to one file at once', async () => {
    const path = join(tempFolder(), 'run.jsonl');
    await Promise.all([recordStory(path), recordStory(path)]);
    const text = readFileSync(path, 'utf8');
    const writers = parsed(text).flatMap((line) => line[0] ?? []);
    expect(writers.filter((writer, at) => writer !== writers[at - 1]).length).toBeGreaterThan(2);
    const traces = readTraces(text);
    expect(traces.map(({ steps }) => steps.at(-1).status)).toEqual(['done', 'done']);
    expect(traces[0].messages).toEqual(traces[1].messages);
  });

  it('keeps all whole lines after a cut in the middle of a character', async () => {
    const path = join(tempFolder(), 'run.jsonl');
    const accented = V2.replaceAll('Three.', 'Trés 😀');
    writeFileSync(path, Buffer.from(`${accented}["😀`).subarray(0, -1));
    expect((await recordStory(path)).startsWith(`${accented}{"format"`)).toBe(true);
  });

  it.each([
    ['notes', /no loopchart recording/],
    [Buffer.from(`\ufeff${V2}`, 'utf16le'), /It is UTF-16/],
  ])('leaves a file that it cannot add to as it is: %#', (content, message) => {
    const path = join(tempFolder(), 'run.jsonl');
    writeFileSync(path, content);
    expect(() => recordTo(path)).toThrow(message);
    expect(readFileSync(path).equals(Buffer.from(content))).toBe(true);
  });

  it('refuses a version that it does not know', () => {
    expect(() => recordTo(join(tempFolder(), 'run.jsonl'), { version: 3 })).toThrow(/version must be 1 or 2/);
  });
});

it('says that a text is empty, or is no recording', () => {
  expect(() => recordingToHtml('')).toThrow('is empty');
  expect(() => recordingToHtml('hello')).toThrow('line 1 should be');
});
