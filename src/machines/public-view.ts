import type {
  ContextFrom,
  EmittedFrom,
  EventFromLogic,
  InputFrom,
  OutputFrom,
  SnapshotFrom,
  StateValueFrom,
} from 'xstate';
import type { LoopChart } from './loop.js';
import type { LoopMachine } from './loop-machine.js';

type Provided<Machine extends LoopChart | LoopMachine> = Required<Parameters<Machine['provide']>[0]>;

/** Whatever `From` may be, `To` must take it. */
type Fits<From extends To, To> = [From, To];

/** The public type is written by hand. This stops compiling when the chart no longer does what that type says. */
export type ChartKeepsItsPromises = [
  Fits<ContextFrom<LoopChart>, ContextFrom<LoopMachine>>,
  Fits<SnapshotFrom<LoopChart>['value'], SnapshotFrom<LoopMachine>['value']>,
  Fits<StateValueFrom<LoopMachine>, StateValueFrom<LoopChart>>,
  Fits<EmittedFrom<LoopChart>, EmittedFrom<LoopMachine>>,
  Fits<OutputFrom<LoopChart>, OutputFrom<LoopMachine>>,
  Fits<EventFromLogic<LoopMachine>, EventFromLogic<LoopChart>>,
  Fits<InputFrom<LoopMachine>, InputFrom<LoopChart>>,
  Fits<Pick<Provided<LoopChart>['actors'], keyof Provided<LoopMachine>['actors']>, Provided<LoopMachine>['actors']>,
  Fits<keyof Provided<LoopMachine>['delays'], keyof Provided<LoopChart>['delays']>,
];

/** The chart, under the type that users see. */
export function asLoopMachine<Output = unknown>(chart: LoopChart): LoopMachine<Output> {
  return chart as unknown as LoopMachine<Output>;
}

/** A user's machine, under the type that shows its workings. */
export function asLoopChart<Output>(machine: LoopMachine<Output>): LoopChart {
  return machine as unknown as LoopChart;
}
