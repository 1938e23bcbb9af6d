import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { firstRunIn, NO_RUN_NOTICE, readRecording } from '../inspect/recording.js';
import { messageOf } from '../internal/fault.js';
import { decodeText } from '../node/decode-text.js';
import { RecordingFileError, recordTo } from '../node/visualizer/recorder.js';
import { startVisualizer, type Visualizer, type VisualizerOptions } from '../node/visualizer/start-visualizer.js';
import { UsageError } from './exit.js';
import { readBytes } from './files/read.js';

export interface Watcher extends Partial<Pick<Visualizer, 'url' | 'inspect'>> {
  close: () => void | Promise<void>;
}

/** What `--view` and `--record` ask for. */
export async function startWatching({ view, record }: { view?: boolean; record?: string }): Promise<Watcher> {
  try {
    if (view) return await serveVisualizer({ record });
    return record === undefined ? { close() {} } : recordTo(record);
  } catch (error) {
    throw error instanceof RecordingFileError ? new UsageError(error.message, { cause: error }) : error;
  }
}

/** Starts the visualizer and, for someone at a terminal, a browser. */
export async function serveVisualizer(options: VisualizerOptions): Promise<Visualizer> {
  const visualizer = await startVisualizer(options);
  const browser = process.stderr.isTTY ? findBrowser() : undefined;
  if (!browser) return visualizer;
  // Through a private file, since other users can read a command line, and the token approves tool calls.
  const folder = mkdtempSync(join(tmpdir(), 'loopchart-'));
  const page = join(folder, 'open.html');
  writeFileSync(page, `<!doctype html><meta http-equiv="refresh" content="0;url=${visualizer.url}">`);
  // The address is printed too, so a browser that fails to start needs no word.
  spawn(browser, [page], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
  return {
    ...visualizer,
    close: () => visualizer.close().finally(() => rmSync(folder, { recursive: true, force: true })),
  };
}

export function readRecordingFile(path: string): { text: string; isCutShort: boolean } {
  const text = decodeText(readBytes(path));
  try {
    const recording = readRecording(text);
    if (!firstRunIn(recording)) throw new Error(NO_RUN_NOTICE);
    return { text, isCutShort: recording.isCutShort };
  } catch (error) {
    throw new UsageError(`Cannot open ${path}: ${messageOf(error)}`, { cause: error });
  }
}

function findBrowser(): string | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return BROWSER === 'none' ? undefined : BROWSER;
  if (process.platform === 'darwin') return 'open';
  if (process.platform === 'win32') return 'explorer';
  return DISPLAY || WAYLAND_DISPLAY ? 'xdg-open' : undefined;
}
