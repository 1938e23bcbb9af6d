import { type ReactElement, useState } from 'react';
import type { Run } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { download } from '../sources/files.js';
import { passToHostedInspector } from '../sources/hosted.js';
import { TestDialog } from './test-dialog.js';

interface Props {
  workspace: Workspace;
  /** This page's own text. */
  page: string;
  shown: Run;
}

/** The ways to take a run elsewhere. */
export function ExportMenu({ workspace, page, shown }: Props): ReactElement {
  // The page may turn to a newer run while the menu is open.
  const [run, setRun] = useState(shown);
  const [tested, setTested] = useState<Run>();
  const item = (name: string, hint: string, act: () => void): ReactElement => (
    <button type="button" aria-label={name} popoverTarget="export" popoverTargetAction="hide" onClick={act}>
      {name}
      <small>{hint}</small>
    </button>
  );

  return (
    <>
      <button type="button" popoverTarget="export" onClick={() => setRun(shown)}>
        Export <span aria-hidden>▾</span>
      </button>
      <div id="export" popover="auto">
        {item('Save recording', 'A file to open here later', () => download(workspace, run))}
        {item('Export HTML', 'One page that opens offline', () => download(workspace, run, page))}
        {run.isLoop && item('Copy as test', 'Source code for loopchart/testing', () => setTested(run))}
        {item('Send to Stately', `Sends the run to ${workspace.hostedInspectorUrl}`, () =>
          passToHostedInspector(workspace, run),
        )}
      </div>
      {tested && <TestDialog workspace={workspace} run={tested} onClose={() => setTested(undefined)} />}
    </>
  );
}
