import { useEffect, useRef } from 'react';
import type { Run } from './model/run.js';
import { isWaiting } from './model/search.js';
import type { Workspace } from './model/workspace.js';
import { type Place, useLinkTo, usePlace } from './place.js';

/** The run in view, the step at which it is held, and the way to another place. */
export function useShownRun(workspace: Workspace, runs: Run[]): [Run | undefined, Place, (place: Place) => void] {
  const [place, go] = usePlace();
  const { openedId } = workspace;
  // An exported page opens its own recording, which must not override a link into it.
  const link = useRef(place.runId);
  useEffect(() => {
    if (openedId === undefined) return;
    if (workspace.send || !workspace.runs.has(link.current ?? '')) go({ runId: openedId });
    link.current = undefined;
  }, [workspace, openedId, go]);

  const last = useRef<Run>(undefined);
  const chosen = workspace.runs.get(place.runId ?? '');
  const shown = place.runId === undefined ? unchosen(last.current, runs) : runs.find((run) => run === chosen);
  useEffect(() => {
    last.current = shown;
  });
  useLinkTo({ runId: shown?.id, step: place.step });
  return [shown, place, go];
}

/** Until the user turns to one run, the page keeps up with the latest. It never leaves one that has buttons to press. */
function unchosen(last: Run | undefined, runs: Run[]): Run | undefined {
  if (last?.takesCommands && last.isLoop) return last;
  const roots = runs.filter(({ parent }) => !parent);
  const heardAt = ({ steps }: Run): number => steps.at(-1)?.at ?? 0;
  const waiting = roots.find((run) => run.takesCommands && isWaiting(run));
  if (waiting) return waiting;
  if (last?.isLive && last.isLoop) return last;
  return roots.reduce<Run | undefined>((best, run) => (best && heardAt(best) > heardAt(run) ? best : run), undefined);
}
