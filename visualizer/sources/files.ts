import {
  CUT_SHORT_NOTICE,
  firstRunIn,
  NO_RUN_NOTICE,
  type Recording,
  readInSteps,
} from '../../src/inspect/recording.js';
import { embedRecording, writeRecording } from '../../src/inspect/write-recording.js';
import { messageOf } from '../../src/internal/fault.js';
import { decodeText } from '../../src/node/decode-text.js';
import type { Run } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { inSlices } from './in-slices.js';

/** How much of the work of opening is reading. The rest is making runs of the events. */
const READING_SHARE = 0.6;
const EVENTS_PER_STEP = 500;

/** Opens the files that the user has picked or dropped. */
export function openFiles(workspace: Workspace, files: FileList | null): void {
  workspace.update({ notice: '' });
  for (const file of files ?? [])
    openRecording(workspace, file.name, async () => decodeText(new Uint8Array(await file.arrayBuffer())));
}

let lastOpening = Promise.resolve();

/** Opens a recording after any that are being opened, and shows its progress. A fault becomes a notice. */
export function openRecording(workspace: Workspace, name: string, read: () => string | Promise<string>): void {
  lastOpening = lastOpening.then(async () => {
    const show = (share: number): void => workspace.update({ loading: { name, share } });
    try {
      const recording = await inSlices(readInSteps(await read()), (share) => show(share * READING_SHARE));
      const openedId = firstRunIn(recording);
      if (!openedId) throw new Error(NO_RUN_NOTICE);
      await inSlices(addInSteps(workspace, recording), (share) => show(READING_SHARE + share * (1 - READING_SHARE)));
      workspace.update({ loading: undefined, openedId, ...(recording.isCutShort && { notice: CUT_SHORT_NOTICE }) });
    } catch (error) {
      workspace.update({ loading: undefined, notice: `Cannot open ${name}: ${messageOf(error)}` });
    }
  });
}

function* addInSteps(workspace: Workspace, { events }: Recording): Generator<number, void> {
  for (let at = 0; at < events.length; at += EVENTS_PER_STEP) {
    yield at / events.length;
    workspace.add(events.slice(at, at + EVENTS_PER_STEP));
  }
}

/** Saves a run as a recording or, given this page's own text, as a page. */
export function download(workspace: Workspace, run: Run, page?: string): void {
  const recording = writeRecording({ events: workspace.eventsOf(run) });
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([page ? embedRecording(page, recording) : recording]));
  link.download = `${run.name}.${page ? 'html' : 'jsonl'}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
