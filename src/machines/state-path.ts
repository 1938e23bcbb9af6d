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

/** A state of the chart, as a dotted path. Later releases may add more, so any string fits. */
export type StateName = TopState | `running.${RunningState}` | (string & {});

/** A loop's state value as a dotted path, such as `running.vetting`. */
export function statePath(value: StateValue): StateName {
  if (typeof value === 'string') return value;
  return Object.entries(value)
    .map(([key, child = '']) => `${key}.${statePath(child)}`)
    .join();
}
