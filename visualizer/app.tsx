import { type DragEvent, type ReactElement, useSyncExternalStore } from 'react';
import type { Workspace } from './model/workspace.js';
import { Contained } from './panels/contained.js';
import { Empty } from './panels/empty.js';
import { Header } from './panels/header.js';
import { Loading } from './panels/loading.js';
import { RunView } from './run-view.js';
import { openFiles } from './sources/files.js';
import { useShownRun } from './use-shown-run.js';

export function App({ workspace, page }: { workspace: Workspace; page: string }): ReactElement {
  useSyncExternalStore(workspace.subscribe, workspace.version);
  const { notice, send } = workspace;
  const runs = workspace.list();
  const [shown, place, go] = useShownRun(workspace, runs);

  const onDrop = (event: DragEvent): void => {
    event.preventDefault();
    openFiles(workspace, event.dataTransfer.files);
  };

  return (
    <div className="app" onDrop={onDrop} onDragOver={(event) => event.preventDefault()}>
      <Header workspace={workspace} page={page} runs={runs} shown={shown} show={({ id }) => go({ runId: id })} />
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
          <RunView run={shown} send={send} place={place} go={go} />
        </Contained>
      ) : place.runId !== undefined ? (
        <main className="empty">
          <h2>The run that this link names is not loaded</h2>
          <button type="button" onClick={() => go({})}>
            Show the latest run
          </button>
        </main>
      ) : (
        <Empty isConnected={send !== undefined} />
      )}
    </div>
  );
}
