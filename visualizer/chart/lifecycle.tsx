import { type CSSProperties, type ReactElement, useEffect, useMemo, useRef } from 'react';
import { type Arrow, keyOf, type Lifecycle, lifecycleOf, type MainState } from '../../src/diagram/lifecycle.js';
import type { Run } from '../model/run.js';
import { amount } from '../panels/format.js';
import { classes } from './classes.js';
import { type Journey, journeyOf } from './journey.js';
import { graphFor } from './machine.js';

/** Each box and each arrow is a cell of the grid in `lifecycle.css`, so the browser keeps them apart. */
const HEADINGS: Record<Arrow['id'], 'up' | 'down' | 'left' | 'right'> = {
  start: 'down',
  turn: 'down',
  calls: 'down',
  checked: 'up',
  results: 'right',
  reply: 'right',
  passed: 'down',
  failed: 'up',
  attempt: 'left',
  spent: 'down',
  request: 'down',
  answered: 'down',
  again: 'up',
  limit: 'right',
  fault: 'left',
};

interface At {
  journey: Journey;
  cursor: number;
}

/** A loop's main states and arrows, with how often the run has taken each up to the cursor. */
export function LifecycleChart({ run, cursor }: { run: Run; cursor: number }): ReactElement {
  const journey = journeyOf(run);
  const [{ definition, isChecked }, { visited }] = [run, journey];
  const lifecycle = useMemo(
    () => lifecycleOf(graphFor(definition), { isChecked, visited }),
    [definition, isChecked, visited, visited.size],
  );
  const place = journey.places[cursor];
  const view = useRef<HTMLDivElement>(null);
  useEffect(() => {
    view.current?.querySelector('.state.active')?.scrollIntoView({ block: 'nearest' });
  }, [place?.box]);

  return (
    <div className="lifecycle" ref={view}>
      <div className="grid" style={{ '--lines': lifecycle.checks.length + lifecycle.detours.length } as CSSProperties}>
        {lifecycle.states.map((state) => (
          <Box key={state.name} {...state} lifecycle={lifecycle} journey={journey} cursor={cursor} />
        ))}
        {lifecycle.arrows.map(({ id, from, to, label }) => {
          const count = journey.count(`arrow ${id}`, cursor);
          return (
            <div
              key={id}
              className={classes({ arrow: true, [HEADINGS[id]]: true, used: count, taken: place?.arrow === id })}
              data-arrow={id}
              style={{ gridArea: id, '--digits': amount(count).length } as CSSProperties}
              title={`From ${keyOf(from)} to ${keyOf(to)}`}
            >
              <span className="label">{label}</span>
              {count > 0 && <span className="count">{amount(count)}</span>}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Box({
  name,
  caption,
  description,
  ...inside
}: Lifecycle['states'][number] & At & { lifecycle: Lifecycle }): ReactElement {
  const { journey, cursor } = inside;
  const place = journey.places[cursor];
  const isActive = place?.box === name;
  return (
    <div
      className={classes({ state: true, active: isActive })}
      data-box={keyOf(name)}
      data-state={isActive ? place.state : name}
      aria-current={isActive && 'step'}
      style={{ gridArea: keyOf(name) }}
      title={description}
    >
      <b className="name">{keyOf(name)}</b>
      {caption && <span className="caption">{caption}</span>}
      <Detours host={name} {...inside} />
      {name === 'running.vetting' && <Checks {...inside} />}
    </div>
  );
}

function Detours({ host, lifecycle, journey, cursor }: At & { host: MainState; lifecycle: Lifecycle }): ReactElement[] {
  const place = journey.places[cursor];
  const detours = [
    ...lifecycle.detours.flatMap(({ name, host: own }) =>
      own === host ? { name, mark: `state ${name}` as const } : [],
    ),
    ...(host === 'verifying' && journey.stepsOf('sign-off').length > 0
      ? [{ name: 'pending', mark: 'sign-off' as const }]
      : []),
  ];
  return detours.map(({ name, mark }) => {
    const count = journey.count(mark, cursor);
    return (
      <span
        key={name}
        className={classes({ detour: true, used: count, taken: place?.box === host && place.state === name })}
      >
        {mark === 'sign-off' ? mark : keyOf(name)} {count > 0 && <b>{amount(count)}</b>}
      </span>
    );
  });
}

function Checks({ lifecycle: { checks }, journey, cursor }: At & { lifecycle: Lifecycle }): ReactElement | undefined {
  if (checks.length === 0) return undefined;
  return (
    <ul className="checks" aria-label="Checks">
      {checks.map(({ kind, name }, index) => {
        const count = journey.count(`${kind} ${name}`, cursor);
        const isJustNow = count > journey.count(`${kind} ${name}`, cursor - 1);
        return (
          <li key={index} className={classes({ used: count, taken: isJustNow })}>
            <span className="kind">{kind}</span>
            <span>{name}</span>
            {count > 0 && <b>{amount(count)} denied</b>}
          </li>
        );
      })}
    </ul>
  );
}
