import type { StateValue } from 'xstate';

export type TopState = 'idle' | 'pending' | 'verifying' | 'retry' | 'done' | 'incomplete' | 'error';

export type RunningState =
  | 'ready'
  | 'screening'
  | 'compacting'
  | 'callingModel'
  | 'backingOff'
  | 'vetting'
  | 'judging'
  | 'consultingRules'
  | 'callingTools'
  | 'awaitingJobs'
  | 'parsingOutput'
  | 'stopping';

/** A state of the chart, as a dotted path. A run is always in one of the states inside `running`. Later releases may add more. */
export type StateName = TopState | 'running' | `running.${RunningState}`;

/** A loop's state value as a dotted path, such as `running.vetting`. */
export function statePath(value: StateValue): StateName {
  if (typeof value === 'string') return value as StateName;
  return Object.entries(value)
    .map(([key, child = '']) => `${key}.${statePath(child)}`)
    .join() as StateName;
}
