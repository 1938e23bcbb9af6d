import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  setHandler,
} from '@temporalio/workflow';
import { type Answer, anAnswer } from '../../domain/pending.js';
import { isOpenRequest, openRequests } from '../../guards/approvals.js';
import { shape, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import type { LoopContext } from '../../machines/context.js';
import { checkpointOf } from '../../machines/saving/to-checkpoint.js';
import { statePath } from '../../machines/state-path.js';
import { NO_RUN, type RunHandle } from '../../runtime/start-run.js';
import { ResumeError } from '../../stores/resume-error.js';
import { aPrompt, type Prompt } from '../../transcript/prompt.js';
import { NO_USAGE } from '../../transcript/reply.js';
import { ANSWER, type BriefState, type EditStep, MESSAGE, REQUEST_KEY, SLICE_CHARS, STATE } from '../contract.js';
import { type RunStep, rethrowCause } from './steps.js';

interface Steering {
  prompt: Prompt;
  id?: string;
}

const aMessage = shape({ prompt: aPrompt, id: someText }, ['prompt']);
const IDLE: BriefState = { state: 'idle', turns: 0, attempts: 0, usage: NO_USAGE, requests: [] };

/**
 * Serves a run's clients. What comes before the chart has started waits for it, and until then the state is `before`.
 * The function that it returns says whether an answer or a message is still on its way to the chart.
 */
export function listen(current: () => RunHandle | undefined, runStep: RunStep, before = IDLE): () => boolean {
  // Temporal's `allHandlersFinished` also counts the user's handlers, which may be waiting for this very run.
  let deliveries = 0;
  const run = (): RunHandle => current() as RunHandle;
  const context = (): LoopContext => run().actor.getSnapshot().context;
  const onceStarted =
    <Input>(handle: (input: Input) => unknown) =>
    (input: Input): Promise<void> =>
      shielded(async () => {
        deliveries += 1;
        if (!current()) await condition(() => current() !== undefined);
        await handle(input);
      }).finally(() => deliveries--);

  async function takeAnswer(answer: Answer): Promise<void> {
    if (answer.ok && answer.args) {
      const { calls, signOff } = checkpointOf(context());
      await runStep('checkEdit', { answer, calls, signOff } satisfies EditStep).catch(rethrowCause);
    }
    if (!run().send({ type: 'answer', answer })) throw unknownRequest(answer);
  }

  async function takeMessage({ prompt, id }: Steering): Promise<void> {
    // Only a worker knows which images and files its provider can carry.
    if (typeof prompt !== 'string') await runStep('checkMessage', prompt).catch(rethrowCause);
    if (id !== undefined && hasMessage(context(), id)) return;
    if (!run().send({ type: 'message', prompt, id })) throw new Error(NO_RUN);
  }

  setHandler(
    defineSignal<[Answer]>(ANSWER),
    onceStarted((answer: Answer) => run().send({ type: 'answer', answer })),
  );
  setHandler(defineUpdate<void, [Answer]>(ANSWER), onceStarted(takeAnswer), {
    validator(answer) {
      anAnswer(answer, 'answer');
      if (current() && !isOpenRequest(context(), answer.id)) throw unknownRequest(answer);
    },
  });
  setHandler(defineUpdate<void, [Steering]>(MESSAGE), onceStarted(takeMessage), {
    validator: (message) => aMessage(message, 'message'),
  });
  setHandler(defineQuery<BriefState, [boolean?]>(STATE), (isBrief) =>
    current() ? stateOfRun(run(), isBrief) : before,
  );
  return () => deliveries > 0;
}

export function stateOfRun({ actor }: RunHandle, isBrief = false): BriefState {
  const { value, context } = actor.getSnapshot();
  const { turns, attempts, usage } = context;
  const state = { state: statePath(value), turns, attempts, usage, requests: openRequests(context) };
  if (!isBrief || JSON.stringify(state.requests).length <= SLICE_CHARS) return state;
  return { ...state, requests: [], requestKeys: state.requests.map(({ id }) => REQUEST_KEY + id) };
}

/**
 * Shields work, so that a cancel reaches the chart as an event, and not its timers and activities as failures. It fails
 * as an `ApplicationFailure`, since any other throw would have Temporal retry the workflow's task for ever.
 */
export async function shielded<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await CancellationScope.nonCancellable(work);
  } catch (error) {
    // That retry is what a newer run needs: it waits for a newer worker.
    if (error instanceof ResumeError && error.code === 'newerVersion') throw error;
    throw ApplicationFailure.nonRetryable(messageOf(error), 'LoopchartError');
  }
}

function hasMessage({ inbox, log }: LoopContext, id: string): boolean {
  return inbox.some((letter) => letter.id === id) || log.some((entry) => entry.type === 'prompt' && entry.id === id);
}

function unknownRequest({ id }: Answer): Error {
  return new Error(`The request "${id}" is unknown or already answered.`);
}
