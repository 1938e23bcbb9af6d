import { type ReactElement, useState } from 'react';
import { Charts } from './chart/charts.js';
import type { Run, Step } from './model/run.js';
import type { Span } from './model/timeline.js';
import type { Workspace } from './model/workspace.js';
import { textOf } from './panels/format.js';
import { ModelInput } from './panels/model-input.js';
import { Scrubber } from './panels/scrubber.js';
import { SpanDetail } from './panels/span-detail.js';
import { Standing } from './panels/standing.js';
import { TimelinePanel } from './panels/timeline.js';
import { Transcript } from './panels/transcript.js';
import type { Place } from './place.js';

const TABS = ['Transcript', 'Detail', 'Model input', 'Context'] as const;

interface Props {
  run: Run;
  send: Workspace['send'];
  place: Place;
  go: (place: Place) => void;
}

/** One run at one step. At its last step, the view follows the run as it goes on. */
export function RunView({ run, send, place, go }: Props): ReactElement {
  const [tab, setTab] = useState<(typeof TABS)[number]>(run.isLoop ? 'Transcript' : 'Context');
  const [choice, setChoice] = useState<{ span: Span; place: Place }>();
  const last = run.steps.length - 1;
  const cursor = Math.min(place.step ?? last, last);
  const step = run.steps[cursor] as Step;
  const chosen = choice?.place === place ? choice.span : undefined;

  const seek = (index: number): void => go({ runId: run.id, step: index >= last ? undefined : Math.max(0, index) });
  const choose = (span: Span): void => {
    // A row that has yet to end leads to the present, so that its request can still be answered.
    const there = { runId: run.id, step: span.to };
    go(there);
    setChoice({ span, place: there });
    if (tab === 'Transcript') setTab('Detail');
  };
  const panels = {
    Transcript: () => <Transcript run={run} cursor={cursor} seeks={place} />,
    Detail: () => <SpanDetail run={run} span={chosen ?? run.timeline.spans.findLast(({ from }) => from <= cursor)} />,
    'Model input': () => <ModelInput run={run} cursor={cursor} />,
    Context: () => <pre className="scroll context">{textOf(step.context, 2)}</pre>,
  };

  return (
    <>
      <main>
        <Charts run={run} cursor={cursor} />
        <aside>
          <Standing run={run} cursor={cursor} send={send} />
          {run.isLoop && <TimelinePanel run={run} cursor={cursor} seeks={place} chosen={chosen} choose={choose} />}
          <section className="details">
            <div role="tablist">
              {TABS.filter((name) => run.isLoop || name === 'Context').map((name) => (
                <button type="button" role="tab" key={name} aria-selected={name === tab} onClick={() => setTab(name)}>
                  {name}
                </button>
              ))}
              {tab === 'Context' && <code title="The event of this step">{textOf(step.event)}</code>}
            </div>
            {panels[tab]()}
          </section>
        </aside>
      </main>
      <Scrubber run={run} cursor={cursor} seek={seek} chosen={chosen} choose={choose} />
    </>
  );
}
