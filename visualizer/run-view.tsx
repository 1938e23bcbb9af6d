import { type ReactElement, useState } from 'react';
import { Charts } from './chart/charts.js';
import type { Run, Step } from './model/run.js';
import type { Workspace } from './model/workspace.js';
import { textOf } from './panels/format.js';
import { Scrubber } from './panels/scrubber.js';
import { Standing } from './panels/standing.js';
import { TimelinePanel } from './panels/timeline.js';
import { Transcript } from './panels/transcript.js';

const TABS = ['Transcript', 'Context'] as const;

/** One run at one step. At its last step, the view follows the run as it goes on. */
export function RunView({
  run,
  send,
  onSeek,
}: {
  run: Run;
  send: Workspace['send'];
  onSeek: () => void;
}): ReactElement {
  const [held, hold] = useState<number>();
  const [tab, setTab] = useState<(typeof TABS)[number]>(run.isLoop ? 'Transcript' : 'Context');
  const last = run.steps.length - 1;
  const cursor = held ?? last;
  const step = run.steps[cursor] as Step;
  const seek = (index: number): void => {
    hold(index >= last ? undefined : Math.max(0, index));
    onSeek();
  };

  return (
    <>
      <main>
        <Charts run={run} cursor={cursor} />
        <aside>
          <Standing run={run} cursor={cursor} send={send} />
          {run.isLoop && <TimelinePanel run={run} cursor={cursor} seek={seek} />}
          <section className="details">
            <div role="tablist">
              {TABS.map((name) => (
                <button type="button" role="tab" key={name} aria-selected={name === tab} onClick={() => setTab(name)}>
                  {name}
                </button>
              ))}
              <code title="The event of this step">{textOf(step.event)}</code>
            </div>
            {tab === 'Transcript' ? (
              <Transcript run={run} cursor={cursor} />
            ) : (
              <pre className="scroll context">{textOf(step.context, 2)}</pre>
            )}
          </section>
        </aside>
      </main>
      <Scrubber run={run} cursor={cursor} seek={seek} />
    </>
  );
}
