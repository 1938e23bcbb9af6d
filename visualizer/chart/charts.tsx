import { type ReactElement, useState, useSyncExternalStore } from 'react';
import type { Run, Step } from '../model/run.js';
import { Chart } from './chart.js';
import { classes } from './classes.js';
import { LifecycleChart } from './lifecycle.js';
import { definitionAt } from './machine.js';
import { standingOf } from './rule-standing.js';
import { Rules } from './rules.js';
import { Transitions } from './transitions.js';

const VIEWS = ['Lifecycle', 'Every transition'] as const;
/** A view of the loop, or one of its rules. */
type View = (typeof VIEWS)[number] | Run;

/** Here the page puts the charts above the panels, which need the room more. */
const NARROW = matchMedia('(max-width: 860px)');

function onResize(listener: () => void): () => void {
  NARROW.addEventListener('change', listener);
  return () => NARROW.removeEventListener('change', listener);
}

/** The user's choice, which holds for the next run that they open too. */
let wasFolded: boolean | undefined;

/** A run's machine at the cursor, with its rules beside it. */
export function Charts({ run, cursor }: { run: Run; cursor: number }): ReactElement {
  const [view, setView] = useState<View>(run.isLoop ? 'Lifecycle' : 'Every transition');
  const isNarrow = useSyncExternalStore(onResize, () => NARROW.matches);
  const [isFolded = isNarrow, setFolded] = useState(wasFolded);
  const toggle = (): void => {
    wasFolded = !isFolded;
    setFolded(wasFolded);
  };
  const state = run.steps[cursor]?.states.at(-1);
  const views: View[] = run.isLoop ? [...VIEWS, ...(typeof view === 'string' ? [] : [view])] : [];
  return (
    <section
      className={classes({ charts: true, folded: isFolded, unchecked: run.isChecked === false })}
      aria-label="Chart"
    >
      <div className="chart-bar">
        {isFolded ? (
          <b className="state active" data-state={state}>
            {state}
          </b>
        ) : (
          views.map((each, index) => (
            <button
              type="button"
              className="view"
              key={index}
              aria-pressed={each === view}
              onClick={() => setView(each)}
            >
              {typeof each === 'string' ? each : each.name}
            </button>
          ))
        )}
        <button type="button" className="fold" aria-expanded={!isFolded} onClick={toggle}>
          {isFolded ? 'Show chart' : 'Hide chart'}
        </button>
      </div>
      {!isFolded && (
        <div className="chart-body">
          <MainChart run={run} cursor={cursor} view={view} />
          {view === 'Lifecycle' && run.rules.length > 0 && <Rules run={run} cursor={cursor} enlarge={setView} />}
        </div>
      )}
    </section>
  );
}

function MainChart({ run, cursor, view }: { run: Run; cursor: number; view: View }): ReactElement {
  if (view === 'Lifecycle') return <LifecycleChart run={run} cursor={cursor} />;
  if (view !== 'Every transition')
    return <Chart definition={view.definition} lighting={standingOf(view, run, cursor)} />;
  const step = run.steps[cursor] as Step;
  if (run.isLoop) return <Transitions definition={definitionAt(run, cursor)} step={step} />;
  return (
    <Chart
      definition={run.definition}
      lighting={{ states: step.states, isTaken: ({ id }) => step.transitions.includes(id) }}
    />
  );
}
