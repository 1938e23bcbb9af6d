import { type ReactElement, useEffect, useRef, useState } from 'react';
import type { Run } from '../model/run.js';
import { contentOf } from './format.js';

interface Props {
  runs: Run[];
  shown: Run | undefined;
  show: (run: Run) => void;
}

/** One row of whole tabs, that of the shown run. It opens into a tree of all runs, with their prompts. */
export function RunList({ runs, shown, show }: Props): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const list = useRef<HTMLElement>(null);
  const reveal = (): void => {
    list.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
  };
  useEffect(reveal, [isOpen]);
  // Any change of a status can move a tab to another row.
  useEffect(() => (isOpen ? undefined : reveal()));
  const waiting = runs.filter((run) => run.takesCommands && run.status === 'pending').length;

  return (
    <div className="runs" onKeyDown={({ key }) => key === 'Escape' && setOpen(false)}>
      {runs.length > 1 && (
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {runs.length} runs{waiting > 0 && <span className="badge pending"> · {waiting} waiting</span>} ▾
        </button>
      )}
      <nav aria-label="Runs" className={isOpen ? 'tree' : 'tabs'} ref={list}>
        {runs.map((run) => (
          <button
            type="button"
            key={run.id}
            aria-current={run === shown}
            title={promptOf(run)}
            style={isOpen ? { paddingLeft: 10 + 16 * depthOf(run) } : undefined}
            onClick={() => {
              show(run);
              setOpen(false);
            }}
          >
            {'↳ '.repeat(isOpen ? Math.min(1, depthOf(run)) : depthOf(run))}
            {run.name} <span className={`badge ${run.status}`}>{badgeOf(run)}</span>
            {isOpen && <span className="prompt">{promptOf(run)}</span>}
          </button>
        ))}
      </nav>
    </div>
  );
}

/** A rule is always running until its loop ends, so its state says more. */
function badgeOf({ isRule, steps, status }: Run): string {
  return (isRule && steps.at(-1)?.states.at(-1)) || status;
}

function promptOf({ messages }: Run): string {
  return contentOf(messages.find(({ message }) => message.role === 'user')?.message.content).slice(0, 300);
}

function depthOf({ parent }: Run): number {
  return parent ? depthOf(parent) + 1 : 0;
}
