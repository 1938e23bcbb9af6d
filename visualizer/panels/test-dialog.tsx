import { type ReactElement, useEffect, useRef, useState } from 'react';
import { messageOf } from '../../src/internal/fault.js';
import type { Run } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { testOf } from '../sources/as-test/index.js';

const COPIED = 'The test is on the clipboard. Import your agent where it says EDIT HERE.';
const NOT_COPIED =
  'This page cannot write to the clipboard. Copy the selected test, and import your agent at EDIT HERE.';

interface Props {
  workspace: Workspace;
  run: Run;
  onClose: () => void;
}

/** Copies a run as a test, and shows the test, since not every page has a clipboard. */
export function TestDialog({ workspace, run, onClose }: Props): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  const [{ source, problem }] = useState(() => written(workspace, run));
  const [status, setStatus] = useState(problem);

  useEffect(() => {
    dialog.current?.showModal();
    if (source === undefined) return;
    const copy = async (): Promise<void> => navigator.clipboard.writeText(source);
    copy().then(
      () => setStatus(COPIED),
      () => {
        setStatus(NOT_COPIED);
        dialog.current?.querySelector('textarea')?.select();
      },
    );
  }, [source]);

  return (
    // The page's own keys would move the run behind the dialog.
    <dialog
      className="test"
      aria-labelledby="test"
      ref={dialog}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <form method="dialog">
        <h2 id="test">This run as a test</h2>
        <button type="submit">Close</button>
      </form>
      <p role="status">{status}</p>
      {source && <textarea aria-label="Source of the test" readOnly spellCheck={false} wrap="off" value={source} />}
    </dialog>
  );
}

function written(workspace: Workspace, run: Run): { source?: string; problem?: string } {
  try {
    return { source: testOf(workspace.eventsOf(run), run.id) };
  } catch (error) {
    return { problem: `No test can be made of this run, since one of its events is damaged: ${messageOf(error)}` };
  }
}
