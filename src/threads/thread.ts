import type { Outcome } from '../domain/outcome.js';
import { type Answer, anAnswer } from '../domain/pending.js';
import { aBoolean, aCount, anything, aSignal, listOf, shape } from '../internal/check.js';
import { isSameJson, toJson } from '../internal/json.js';
import { randomId } from '../internal/random-id.js';
import { scrub } from '../internal/secrets.js';
import { refuseUnknown } from '../machines/saving/restore.js';
import { checkEdits } from '../runtime/check-edits.js';
import type { AgentDefinition } from '../runtime/spec.js';
import type { Prompt } from '../transcript/prompt.js';
import { denialOf, toSavedPrompt } from './admit.js';
import type { Input } from './entries.js';
import type { NumberedEvent, ThreadOutcome } from './events.js';
import type { Folded, Rest, SavedInput, SavedMessage } from './folded.js';
import {
  type SendOptions,
  type Settings,
  settingsOf,
  someSendOptions,
  type ThreadAnswerOptions,
  type ThreadOptions,
  type ThreadResumeOptions,
  withContext,
} from './options.js';
import {
  checkpointAt,
  messagesOf,
  outcomeOf,
  restore,
  stateOf,
  statusOf,
  type ThreadMessage,
  type ThreadState,
} from './reading.js';
import { Replica } from './replica.js';
import { type Sender, senders } from './senders.js';
import { type Errand, takeTurns } from './take-turns.js';
import { ThreadError } from './thread-error.js';
import { eventsOf, type WatchOptions } from './watch.js';

/** What a call comes to once its input is saved: something to wait for, an outcome already, or nothing to do. */
type Admitted = Errand | Outcome | Rest | undefined;

/**
 * A conversation: a series of runs over one log, in a store. Any process may open it, and one at a time works on it.
 * It holds nothing that needs closing.
 */
export class Thread<Output = unknown> {
  readonly id: string;
  readonly #settings: Settings;
  #lastAdmission: Promise<unknown> = Promise.resolve();

  constructor(agent: AgentDefinition, id: string, options: ThreadOptions) {
    this.id = id;
    this.#settings = { ...settingsOf(agent, id, options), send: (...message) => this.send(...message) };
  }

  /**
   * Saves a message, and resolves to the outcome of the run that takes it. Requests that are open by then are refused.
   *
   * @example
   * const outcome = await thread.send('Stop, wrong order.', { id: requestId, whenBusy: 'steer' });
   */
  async send(given: Prompt, options: SendOptions = {}): Promise<ThreadOutcome<Output>> {
    someSendOptions(options, 'sendOptions');
    const { id = randomId(), whenBusy, context } = options;
    const settings = withContext(this.#settings, context);
    const message = { prompt: toSavedPrompt(given, settings), runId: randomId() };
    const sender: Sender = { context: settings.assembly.context };

    const outcome = await this.#submit(async (replica) => {
      const isNew = (): boolean => !replica.folded.messages.has(id);
      const denial = isNew() && (await denialOf(message, replica.folded, settings));
      if (denial) return denial;
      const saved = await this.#save(
        replica,
        (folded) => {
          if (!isNew()) return undefined;
          if (whenBusy === 'reject' && statusOf(folded, settings.leaseMs) === 'running') {
            throw new ThreadError('busy', `The thread "${this.id}" is busy, so the message was not taken.`);
          }
          return { type: 'message', by: replica.by, id, ...message, ...(whenBusy === 'steer' && { steers: true }) };
        },
        sender,
      );
      if (saved) return saved;
      const known = replica.folded.messages.get(id) as SavedMessage;
      // Other words under the same id may be another sender's.
      if (isSameJson(known.prompt, message.prompt)) senders.set(known, sender);
      return errandOf(replica.folded, known);
    }).finally(() => delete sender.context);
    return outcome as ThreadOutcome<Output>;
  }

  /**
   * Answers some or all of the open requests, and resolves to the run's next outcome. It rejects with a `ResumeError`,
   * and saves none of them, if one is unknown or has `args` that its tool would not take.
   *
   * A paused run does not keep its sender's `context`. The approved call and all that follow it get `options.context`,
   * or else this thread object's. Give the context of the person who asked, which need not be the one who answers.
   *
   * @example
   * await thread.answer([{ id: request.id, ok: true }], { context: { user: requester } });
   */
  async answer(given: readonly Answer[], options: ThreadAnswerOptions = {}): Promise<ThreadOutcome<Output>> {
    listOf(anAnswer)(given, 'answers');
    shape({ context: anything })(options, 'answerOptions');
    if (given.length === 0) throw new TypeError('answers is an empty list; give at least one answer.');
    const { assembly } = this.#settings;
    const answers = scrub(toJson(given), assembly.policy.secrets);
    const outcome = await this.#submit(async (replica) => {
      const { run } = replica.folded;
      if (run) await checkEdits(assembly, run, answers);
      const forRun = { context: options.context, took: replica.folded.took };
      const saved = await this.#save(replica, (folded) => {
        refuseUnknown(answers, folded.requests, 'thread');
        return { type: 'answers', by: replica.by, answers };
      });
      return saved && { ...saved, forRun };
    });
    return outcome as ThreadOutcome<Output>;
  }

  /** Ends the run that is under way or pending, and resolves to its outcome, if there is one. Queued messages stay. */
  cancel(): Promise<ThreadOutcome<Output> | undefined> {
    return this.#submit((replica) =>
      this.#save(replica, ({ isBusy, isPaused }) =>
        isBusy || isPaused ? { type: 'cancel', by: replica.by } : undefined,
      ),
    );
  }

  /**
   * Takes the thread over at once, even from a live worker, and does all the work that is waiting. It resolves to the
   * latest outcome, or to nothing if the thread has had no message.
   */
  async resume(options: ThreadResumeOptions = {}): Promise<ThreadOutcome<Output> | undefined> {
    shape({ takeOver: aBoolean, context: anything })(options, 'resumeOptions');
    const { takeOver: takesOver = true, context } = options;
    return this.#submit(async ({ folded }) => {
      const [inputs, { lastRest }] = [[...folded.open], folded];
      // A paused run is restored too, since a request may have expired.
      if (!folded.isBusy && !folded.isPaused) return lastRest;
      const isDone = (): boolean => folded.lastRest !== lastRest && inputs.every(({ rest }) => rest);
      return {
        folded,
        inputs: takesOver ? inputs : [],
        takesOver,
        forRun: { context, took: folded.took },
        rest: () => (isDone() ? folded.lastRest : undefined),
      };
    });
  }

  /** The conversation so far, without the system prompt. Each message says who wrote it. */
  messages(): Promise<ThreadMessage[]> {
    return this.#read(({ folded }) => messagesOf(folded));
  }

  /** Whether a run is under way, which requests are open, and where to watch from. */
  state(): Promise<ThreadState> {
    return this.#read(({ folded }) => stateOf(folded, this.#settings.leaseMs));
  }

  /**
   * The thread's events, from the first or after a number, and then as they come. Leaving does not cancel the run.
   *
   * @example
   * for await (const { seq, event } of thread.watch({ after: lastSeen, signal })) show(seq, event);
   */
  watch(options: WatchOptions = {}): AsyncIterableIterator<NumberedEvent> {
    shape({ after: aCount, signal: aSignal })(options, 'watchOptions');
    return eventsOf(this.#settings, options);
  }

  async #read<Result>(read: (replica: Replica) => Result): Promise<Result> {
    const replica = Replica.open(this.#settings.store, this.id);
    try {
      await replica.refresh(this.#settings.agent);
      return await read(replica);
    } finally {
      replica.close();
    }
  }

  /** Inputs are saved in the order of their calls, however long each takes to check. */
  async #submit(admit: (replica: Replica) => Promise<Admitted>): Promise<ThreadOutcome<Output> | undefined> {
    const settings = this.#settings;
    const replica = Replica.open(settings.store, this.id);
    const admission = this.#lastAdmission.then(() => this.#read(admit));
    this.#lastAdmission = admission.catch(() => {});
    try {
      const admitted = await admission;
      const ending = admitted && 'inputs' in admitted ? await takeTurns(replica, settings, admitted) : admitted;
      return ending && ((await outcomeOf(ending, settings)) as ThreadOutcome<Output>);
    } finally {
      replica.close();
    }
  }

  #save(
    replica: Replica,
    decide: (folded: Folded) => Input | undefined,
    sender: Sender = {},
  ): Promise<Errand | undefined> {
    // Nothing is added to a thread whose run this process would have to go on with, and could not.
    replica.folded.check();
    const { run, lease, isPaused, isUnfinished } = replica.folded;
    if (run && !lease && (isPaused || isUnfinished)) restore(checkpointAt(run), this.#settings);
    return replica.append(this.#settings.agent, decide, (folded) => {
      const input = folded.open.at(-1) as SavedInput;
      senders.set(input, sender);
      return errandOf(folded, input);
    });
  }
}

function errandOf(folded: Folded, input: SavedInput): Errand {
  return { folded, inputs: [input], rest: () => input.rest };
}
