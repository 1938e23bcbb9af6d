import { CUT_SHORT_NOTICE, embedRecording, readRecording, writeRecording } from '../../src/inspect/recording.js';
import { messageOf } from '../../src/internal/fault.js';
import type { Run } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';

export function openRecording(workspace: Workspace, text: string): void {
  try {
    const { events, isCutShort } = readRecording(text);
    workspace.add(events);
    const openedId = events.find(({ sessionId }) => workspace.runs.has(sessionId))?.sessionId;
    const cut = isCutShort ? CUT_SHORT_NOTICE : '';
    workspace.update({ openedId, notice: openedId ? cut : 'The recording holds no run.' });
  } catch (error) {
    workspace.update({ notice: messageOf(error) });
  }
}

/** Saves a run as a recording or, given this page's own text, as a page. */
export function download(workspace: Workspace, run: Run, page?: string): void {
  const recording = writeRecording(workspace.eventsOf(run));
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([page ? embedRecording(page, recording) : recording]));
  link.download = `${run.name}.${page ? 'html' : 'jsonl'}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
