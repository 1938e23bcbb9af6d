import { Fragment, type ReactElement, useEffect, useRef, useState } from 'react';
import { passOf } from '../model/look.js';
import type { Run } from '../model/run.js';
import { isWaiting, RUN_FILTERS, runHas } from '../model/search.js';
import { Finder, type Search } from './finder.js';
import { counted, textOf } from './format.js';

interface Props {
  runs: Run[];
  shown: Run | undefined;
  show: (run: Run) => void;
}

/** One row of whole tabs, that of the shown run. It opens into a tree of all runs, which can be searched. */
export function RunList({ runs, shown, show }: Props): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const [search, setSearch] = useState<Search>({ query: '' });
  const box = useRef<HTMLDivElement>(null);
  const reveal = (): void => {
    box.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
  };
  useEffect(() => {
    reveal();
    box.current?.querySelector('input')?.focus();
    const onPress = ({ target }: Event): void => setOpen((was) => was && !!box.current?.contains(target as Node));
    addEventListener('pointerdown', onPress);
    return () => removeEventListener('pointerdown', onPress);
  }, [isOpen]);
  // Any change of a status can move a tab to another row.
  useEffect(() => (isOpen ? undefined : reveal()));
  const waiting = runs.filter((run) => run.takesCommands && isWaiting(run)).length;
  const passes = RUN_FILTERS[search.filter ?? ''] ?? (() => true);
  const listed = isOpen ? runs.filter((run) => passes(run) && runHas(run, search.query)) : runs;

  return (
    <div className="runs" ref={box} onKeyDown={({ key }) => key === 'Escape' && setOpen(false)}>
      {(runs.length > 1 || !shown) && runs.length > 0 && (
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {counted(runs.length, 'run')}
          {waiting > 0 && <span className="badge pending"> · {waiting} waiting</span>} ▾
        </button>
      )}
      <div className={isOpen ? 'tree' : 'tabs'}>
        {isOpen && (
          <Finder
            of="runs"
            filters={Object.keys(RUN_FILTERS)}
            search={search}
            found={listed.length}
            onChange={setSearch}
          />
        )}
        <nav aria-label="Runs">
          {listed.map((run, index) => {
            const { threadId } = run.root;
            const depth = depthOf(run);
            return (
              <Fragment key={run.id}>
                {threadId !== undefined && threadId !== listed[index - 1]?.root.threadId && (
                  <h2>Thread {textOf(threadId)}</h2>
                )}
                <button
                  type="button"
                  className={threadId === undefined ? undefined : 'threaded'}
                  aria-current={run === shown}
                  title={run.prompt.slice(0, 300)}
                  style={isOpen ? { paddingLeft: 10 + 16 * depth } : undefined}
                  onClick={() => {
                    show(run);
                    setOpen(false);
                  }}
                >
                  {'↳ '.repeat(isOpen ? Math.min(1, depth) : depth)}
                  {run.name}
                  {run.isFork && ' (fork)'} <span className={`badge ${toneOf(run)}`}>{run.status}</span>
                  {isOpen && <Summary run={run} />}
                  {!isOpen && run.threadId !== undefined && <span className="prompt">{run.prompt.slice(0, 300)}</span>}
                </button>
              </Fragment>
            );
          })}
        </nav>
      </div>
    </div>
  );
}

function Summary({ run: { timeline, prompt } }: { run: Run }): ReactElement {
  const { spans } = timeline;
  const [failures = 0, denials = 0] = ['bad', 'denied'].map(
    (tone) => spans.filter((span) => span.tone === tone).length,
  );
  return (
    <>
      {failures > 0 && <span className="badge bad"> · {counted(failures, 'failure')}</span>}
      {denials > 0 && <span className="badge denied"> · {counted(denials, 'denial')}</span>}
      <span className="prompt">{prompt.slice(0, 300)}</span>
    </>
  );
}

function toneOf(run: Run): string {
  return run.isLoop && run.status === 'done' ? passOf(run).tone : run.status;
}

function depthOf({ parent }: Run): number {
  return parent ? depthOf(parent) + 1 : 0;
}
