import { type ReactElement, useRef } from 'react';
import type { Run } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { openFiles } from '../sources/files.js';
import { ExportMenu } from './export-menu.js';
import { RunList } from './run-list.js';
import { ThemeButton } from './theme.js';

interface Props {
  workspace: Workspace;
  page: string;
  runs: Run[];
  shown: Run | undefined;
  show: (run: Run) => void;
}

export function Header({ workspace, page, runs, shown, show }: Props): ReactElement {
  const picker = useRef<HTMLInputElement>(null);

  const open = (input: HTMLInputElement): void => {
    openFiles(workspace, input.files);
    // So that the same file can be picked again.
    input.value = '';
  };

  return (
    <header>
      <h1>loopchart</h1>
      <RunList runs={runs} shown={shown} show={show} />
      <input ref={picker} type="file" multiple hidden onChange={({ target }) => open(target)} />
      <button type="button" onClick={() => picker.current?.click()}>
        Open…
      </button>
      {shown && <ExportMenu workspace={workspace} page={page} shown={shown} />}
      <ThemeButton />
    </header>
  );
}
