import { type ReactElement, useEffect, useRef } from 'react';
import { type ChartState, type ChartTransition, labelOf } from '../../src/diagram/graph.js';
import { checkOf, keyOf, nameOf } from '../../src/diagram/lifecycle.js';
import type { Step } from '../model/run.js';
import { classes } from './classes.js';
import { graphFor } from './machine.js';

/** Each state of a loop, with its transitions in the order in which they are tried. They are too many for arrows. */
export function Transitions({ definition, step }: { definition: string; step: Step }): ReactElement {
  const { states, transitions } = graphFor(definition);
  const view = useRef<HTMLDivElement>(null);
  useEffect(() => {
    view.current?.querySelector('.taken')?.scrollIntoView({ block: 'nearest' });
  }, [step]);

  return (
    <div className="transitions" ref={view} tabIndex={0}>
      <div className="columns">
        {states.map((state) => (
          <div
            key={state.id}
            className={classes({ state: true, active: step.states.at(-1) === nameOf(state.id) })}
            data-state={nameOf(state.id)}
            title={state.description}
          >
            <b className="name">{nameOf(state.id) || 'any state'}</b>
            {transitions
              .filter(({ source }) => source === state.id)
              .map((each) => (
                <p
                  key={each.id}
                  className={classes({
                    row: true,
                    taken: step.transitions.includes(each.id),
                    guardrail: checkOf(each),
                  })}
                  title={each.actions.join(', ')}
                >
                  {causeOf(each, state)}
                  {each.target && <b> →&nbsp;{keyOf(each.target)}</b>}
                </p>
              ))}
          </div>
        ))}
      </div>
    </div>
  );
}

/** In the state that invokes it, an actor's name goes without saying. */
function causeOf(transition: ChartTransition, { invokes }: ChartState): string {
  const actor = transition.target && invokes.find((name) => transition.trigger.startsWith(`${name} `));
  return labelOf(transition).slice(actor ? actor.length + 1 : 0) || 'else';
}
