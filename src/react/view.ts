import { fromTransition, type SnapshotFrom } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import type { PendingRequest } from '../domain/pending.js';
import { openRequests } from '../guards/approvals.js';
import type { LoopContext } from '../machines/context.js';
import type { LoopEvent } from '../machines/events.js';
import type { LoopChart } from '../machines/loop.js';
import { checkpointOf } from '../machines/saving/to-checkpoint.js';
import { policyIn } from '../machines/scope.js';
import { type StateName, statePath } from '../machines/state-path.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { Message } from '../transcript/message.js';

export type LoopSnapshot = SnapshotFrom<LoopChart>;

/** What a component shows of the latest run. */
export interface LoopView<Output = unknown> {
  /** The chart's state, such as `idle`, `running.callingModel` or `done`. */
  state: StateName | (string & {});
  /** The transcript. A reply joins it once it is whole. */
  messages: readonly Message[];
  /** The latest reply as far as it has streamed, and at the end the outcome's text. It is not verified until `done`. */
  text: string;
  /** What waits for `answer`. */
  requests: readonly PendingRequest[];
  /** The run so far, as JSON to give to a later `useLoop`. */
  checkpoint: Checkpoint | undefined;
  /** Set once the run has ended, and while it is `pending`. */
  outcome: Outcome<Output> | undefined;
  /** The parsed final reply, once the run is `done`, if the spec has an `output`. */
  output?: Output;
}

interface Shown {
  view: LoopView;
  /** What the view was last made from. */
  context?: LoopContext;
  /** The actor itself failed, so no outcome will come. */
  failure?: { error: unknown };
}

type ViewEvent =
  LoopEvent | { type: 'opened' | 'stepped'; snapshot: LoopSnapshot } | { type: 'failed'; error: unknown };

const IDLE: LoopView = {
  state: 'idle',
  messages: [],
  text: '',
  requests: [],
  checkpoint: undefined,
  outcome: undefined,
};

/** Folds one run after another into a view. It starts nothing, so React may make and drop its actors at will. */
export const viewLogic = fromTransition<Shown, ViewEvent, never, unknown>(
  (shown, event) => {
    switch (event.type) {
      case 'opened': {
        const { context, output } = event.snapshot;
        return atSnapshot(
          {
            view: { ...IDLE, text: output?.text ?? (policyIn(context).holdsText ? '' : context.text), outcome: output },
          },
          event.snapshot,
        );
      }
      case 'stepped':
        return atSnapshot(shown, event.snapshot);
      case 'failed':
        return { ...shown, failure: { error: event.error } };
      default: {
        const change = changeBy(event, shown.view);
        return change ? { ...shown, view: { ...shown.view, ...change } } : shown;
      }
    }
  },
  { view: IDLE },
);

function changeBy(event: LoopEvent, { text }: LoopView): Partial<LoopView> | undefined {
  switch (event.type) {
    case 'state':
      return { outcome: undefined, text: event.state === 'running.callingModel' ? '' : text };
    case 'text':
      return { text: text + event.text };
    case 'discard':
      return { text: '' };
    case 'outcome':
      return { outcome: event.outcome, text: event.outcome.text };
    default:
      return undefined;
  }
}

function atSnapshot(shown: Shown, { value, context }: LoopSnapshot): Shown {
  const state = statePath(value);
  // A delta leaves the context alone, so an effect that saves the checkpoint does not run for each one.
  if (context === shown.context) return { ...shown, view: { ...shown.view, state } };
  const ofContext = {
    messages: context.messages,
    requests: openRequests(context),
    checkpoint: checkpointOf(context),
  };
  return { context, view: { ...shown.view, ...ofContext, state } };
}
