import {
  ActivityFailure,
  CancellationScope,
  defineQuery,
  defineSignal,
  scheduleActivity,
  setHandler,
} from '@temporalio/workflow';
import { toFault } from '../../internal/fault.js';
import {
  activityName,
  INLINE_CHARS,
  type Outdated,
  type Parcel,
  PIECE,
  type Place,
  READ,
  type Settled,
  SLICE_CHARS,
  type Step,
} from '../contract.js';

/** A step ends by its own deadline or the run's, which the chart keeps. */
const STEP_TIMEOUT = '365 days';
const MAX_WORKERS_LOST = 5;

/** Their inputs are made of prompts, replies and results, which the history holds already. */
const READ_BY_QUERY: readonly Step[] = ['screenPrompt', 'checkMessage', 'summarize', 'parseOutput', 'verify'];

export interface StepOptions {
  signal?: AbortSignal;
  /** Whether the step may run again after its worker was lost. */
  mayRepeat?: boolean;
  place?: Place;
  /** What to do in its place if the worker leaves the step to another chart. */
  whenOutdated?: (outdated: Outdated) => Promise<never>;
}

/** Runs one step as an activity. It rejects with the step's own failure, or with Temporal's. */
export type RunStep = <T>(step: Step, input: unknown, options?: StepOptions) => Promise<T>;

/**
 * Carries values of any size to and from activities. An activity reads a large input by query, which costs no history,
 * and sends a large output as signals. `lookUp` gives the other texts that may be read.
 */
export function stepRunner(
  agent: string,
  heartbeatTimeout: number,
  lookUp: (key: string) => string | undefined,
): RunStep {
  const parked = new Map<string, string>();
  const received = new Map<string, string[]>();
  let count = 0;

  setHandler(defineQuery<string, [string, number]>(READ), (key, offset) => {
    const text = parked.get(key) ?? lookUp(key);
    if (text === undefined) throw new Error(`The workflow holds no "${key}".`);
    return text.slice(offset, offset + SLICE_CHARS);
  });
  setHandler(defineSignal<[string, number, string]>(PIECE), (key, index, slice) => {
    const slices = received.get(key) ?? [];
    slices[index] = slice;
    received.set(key, slices);
  });

  const open = (parcel: Parcel): Settled => {
    if ('text' in parcel) return JSON.parse(parcel.text) as Settled;
    const text = received.get(parcel.key)?.join('');
    received.delete(parcel.key);
    return JSON.parse(text ?? '') as Settled;
  };

  return async <T>(step: Step, input: unknown, given: StepOptions = {}): Promise<T> => {
    const { signal, mayRepeat = true, place, whenOutdated } = given;
    const key = String(count++);
    const text = JSON.stringify(input);
    if (text.length > INLINE_CHARS || READ_BY_QUERY.includes(step)) parked.set(key, text);
    // Aborting does not cancel an activity; its scope does.
    const scope = new CancellationScope();
    signal?.addEventListener('abort', () => scope.cancel());
    try {
      const retry = { maximumAttempts: mayRepeat ? MAX_WORKERS_LOST : 1 };
      const options = {
        startToCloseTimeout: STEP_TIMEOUT,
        heartbeatTimeout,
        retry,
        cancellationType: 'TRY_CANCEL',
      } as const;
      const parcel = { ...(parked.has(key) ? { key } : { text }), place };
      const settled = open(
        await scope.run(() => scheduleActivity<Parcel>(activityName(agent, step), [parcel], options)),
      );
      if ('failure' in settled) throw settled.failure;
      return ('outline' in settled ? await whenOutdated?.(settled) : settled.value) as T;
    } finally {
      parked.delete(key);
    }
  };
}

/** Temporal's own error says only "Activity task failed". */
export function rethrowCause(error: unknown): never {
  throw error instanceof ActivityFailure ? toFault(error.cause ?? error) : error;
}
