import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readRecording } from '../../inspect/recording.js';
import { embedRecording, writeRecording } from '../../inspect/write-recording.js';

export function readPage(): string {
  try {
    const manifest = createRequire(import.meta.url).resolve('loopchart/package.json');
    return readFileSync(join(manifest, '../dist/visualizer/index.html'), 'utf8');
  } catch (error) {
    throw new Error('The visualizer has not been built; run `npm run build` in loopchart.', { cause: error });
  }
}

/**
 * A recording's text as one HTML page, which opens offline and needs no other file.
 *
 * @example
 * writeFileSync('run.html', recordingToHtml(readFileSync('run.jsonl', 'utf8')));
 */
export function recordingToHtml(recording: string): string {
  // Written anew, since version 1 is ten times the size.
  const compacted = writeRecording(readRecording(recording));
  return embedRecording(readPage(), compacted);
}
