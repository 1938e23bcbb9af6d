import { type DragEvent, type ReactElement, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import type { Run } from './model/run.js';
import type { Workspace } from './model/workspace.js';
import { Contained } from './panels/contained.js';
import { Empty } from './panels/empty.js';
import { Header } from './panels/header.js';
import { Loading } from './panels/loading.js';
import { RunView } from './run-view.js';
import { openFiles } from './sources/files.js';

export function App({ workspace, page }: { workspace: Workspace; page: string }): ReactElement {
  useSyncExternalStore(workspace.subscribe, workspace.version);
  const { openedId, notice, send } = workspace;
  const [chosenId, choose] = useState(openedId);
  useEffect(() => choose(openedId), [openedId]);
  const runs = workspace.list();
  // Until the user turns to one run, the newest is shown. But another's Approve must never slip under the pointer.
  const last = useRef<Run>(undefined);
  const asking = last.current?.takesCommands && last.current.requests.size > 0 ? last.current : undefined;
  const shown = runs.find(({ id }) => id === chosenId) ?? asking ?? runs.findLast(({ parent }) => !parent);
  useEffect(() => {
    last.current = shown;
  });

  const onDrop = (event: DragEvent): void => {
    event.preventDefault();
    openFiles(workspace, event.dataTransfer.files);
  };

  return (
    <div className="app" onDrop={onDrop} onDragOver={(event) => event.preventDefault()}>
      <Header workspace={workspace} page={page} runs={runs} shown={shown} show={({ id }) => choose(id)} />
      {notice && (
        <div className="notice" role="alert">
          {notice}
          <button type="button" onClick={() => workspace.update({ notice: '' })}>
            Dismiss
          </button>
        </div>
      )}
      {workspace.loading ? (
        <Loading {...workspace.loading} />
      ) : shown ? (
        <Contained key={shown.id}>
          <RunView run={shown} send={send} onSeek={() => choose(shown.id)} />
        </Contained>
      ) : (
        <Empty isConnected={send !== undefined} />
      )}
    </div>
  );
}
