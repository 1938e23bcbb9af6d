import { type ReactElement, useEffect, useRef } from 'react';
import type { Run } from '../model/run.js';
import { amount } from '../panels/format.js';
import { classes } from './classes.js';
import { Drawing, layoutFor } from './drawing.js';
import { journeyOf } from './journey.js';
import { machineOf } from './machine.js';
import { type RuleStanding, standingOf } from './rule-standing.js';

/** With more rules than this, only those that deny a call in the run start open. */
const MOST_OPEN = 3;

/** Each rule of a loop as a small chart, at the loop's cursor. */
export function Rules({
  run,
  cursor,
  enlarge,
}: {
  run: Run;
  cursor: number;
  enlarge: (rule: Run) => void;
}): ReactElement {
  const { rules } = run;
  return (
    <section className="rules" aria-label="Rules">
      {rules.map((rule) => {
        const standing = standingOf(rule, run, cursor);
        const isOpen = rules.length <= MOST_OPEN || journeyOf(run).stepsOf(`rule ${rule.name}`).length > 0;
        return <RuleCard key={rule.id} rule={rule} standing={standing} isOpen={isOpen} enlarge={() => enlarge(rule)} />;
      })}
    </section>
  );
}

function RuleCard({
  rule,
  standing,
  isOpen,
  enlarge,
}: {
  rule: Run;
  standing: RuleStanding;
  isOpen: boolean;
  enlarge: () => void;
}): ReactElement {
  const { leaves, denials, isDenying } = standing;
  const layout = layoutFor(rule.definition);
  const card = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (isDenying) card.current?.scrollIntoView({ block: 'nearest' });
  }, [isDenying]);

  // A rule that is wider than its card scrolls sideways, to where it stands.
  const view = useRef<HTMLDivElement>(null);
  const active = layout.boxes.find(({ path }) => path === leaves[0]);
  useEffect(() => {
    if (active) view.current?.scrollTo({ left: active.x + (active.width - view.current.clientWidth) / 2 });
  }, [active, isOpen]);

  return (
    <details ref={card} className={classes({ rule: true, denying: isDenying })} open={isOpen} aria-label={rule.name}>
      <summary title={machineOf(rule.definition).root.description}>
        <b>{rule.name}</b>
        <span className="now">{leaves.join(', ')}</span>
        {[...denials].map(([state, count]) => (
          <span key={state} className="blame">
            {amount(count)} denied{state && ` in ${state}`}
          </span>
        ))}
      </summary>
      <div className="small-chart" ref={view}>
        <svg width={layout.width} height={layout.height} role="img" aria-label={`In the state ${leaves.join(', ')}`}>
          <Drawing layout={layout} lighting={standing} />
        </svg>
      </div>
      <button type="button" className="more" onClick={enlarge}>
        Enlarge
      </button>
    </details>
  );
}
