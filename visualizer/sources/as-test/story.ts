import type { Outcome } from '../../../src/domain/outcome.js';
import type { Answer, Need } from '../../../src/domain/pending.js';
import type { InspectedEvent, InspectedPayload, InspectedSnapshot } from '../../../src/inspect/protocol.js';
import type { Fault } from '../../../src/internal/fault.js';
import { defined, type Fields, isRecord } from '../../../src/internal/json.js';
import type { RunToolInput } from '../../../src/machines/actor-types.js';
import type { Call } from '../../../src/machines/calls/stages.js';
import type { LoopContext } from '../../../src/machines/context.js';
import type { LoopEvent } from '../../../src/machines/events.js';
import { statePath } from '../../../src/machines/state-path.js';
import type { RecordedVerdict, RunCue, RunMoment } from '../../../src/testing/replay-run/recorded-run.js';
import type { Reply } from '../../../src/testing/reply.js';
import type { Message } from '../../../src/transcript/message.js';
import type { ModelReply } from '../../../src/transcript/reply.js';
import { says, textIn } from './opening.js';
import { scriptedFailure, scriptedReply } from './replies.js';
import { needOf, Results } from './results.js';

/** The states in which a replayed run waits too. It has no store to wait for, and makes no summary. */
const SHARED_WAITS = /callingModel|backingOff|vetting|judging|callingTools|awaitingJobs|pending|verifying|screening/;

/** Why a test may not do just what its run did. */
export type Doubt =
  'redacted' | 'cut' | 'attached' | 'members' | 'compacted' | 'expired' | 'begunElsewhere' | 'retried' | 'unfinished';

/** What reached a run from outside its agent, gathered from the events of its actors and their children. */
export class Story {
  readonly replies: Reply[] = [];
  readonly results = new Results();
  readonly verdicts: RecordedVerdict[] = [];
  readonly cues: RunCue[] = [];
  readonly doubts = new Set<Doubt>();
  readonly messages: Message[] = [];
  input: Fields = {};
  /** How many messages there were before the run's first reply. */
  opening?: number;
  context: Partial<LoopContext> = {};
  /** Where the run last waited. */
  #moment: RunMoment = { replies: 0, results: 0, state: 'running.callingModel' };
  /** The run's progress when it was last resumed from a pause. */
  #pausedAt?: number;
  #outcome?: Outcome;
  #state = '';
  #resultCount = 0;
  #hasJustFailed = false;
  /** The latest reply, until the transcript has it. */
  #unlogged?: ModelReply;
  /** The calls whose request is open, by the request's id. */
  readonly #asking = new Map<string, string>();
  readonly #loopIds: Set<string>;

  constructor(loopIds: Set<string>) {
    this.#loopIds = loopIds;
  }

  /** Absent while the run is under way. */
  get outcome(): Outcome | undefined {
    return this.#outcome?.status === this.#state ? this.#outcome : undefined;
  }

  add(event: InspectedEvent): void {
    const isLoop = this.#loopIds.has(event.sessionId);
    if (event.type === '@xstate.actor') {
      const input = isRecord(event.snapshot.input) ? event.snapshot.input : {};
      if (event.isRedacted) this.doubts.add('redacted');
      if (isLoop) this.#start(input);
      else if (typeof input.callKey === 'string') this.results.start(event.sessionId, input as unknown as RunToolInput);
    } else if (!isLoop) return;
    else if (event.type === '@xstate.snapshot') this.#see(event.snapshot);
    else if (event.emitted) this.#hear(event.event);
    else this.#receive(event.event, event.sourceId);
  }

  /** Ends a run that has no outcome, where its events end. */
  cutShort(): void {
    this.#rest();
    this.cues.push({ type: 'cancel', at: this.#moment });
    this.doubts.add('unfinished');
  }

  /** Notes that the run is at rest, as it is whenever an event reaches it. */
  #rest(): void {
    // A resume passes through other states on its way back to `pending`, where the replay has stayed.
    if (this.#pausedAt === this.#progress) return;
    const isSaving = this.#state.endsWith('callingTools') && this.#openCalls.length === 0;
    if (!SHARED_WAITS.test(this.#state) || isSaving) return;
    this.#moment = { replies: this.replies.length, results: this.#resultCount, state: this.#state };
  }

  get #progress(): number {
    return this.replies.length + this.#resultCount + this.cues.length;
  }

  get #openCalls(): Call[] {
    // A long list ends in a note.
    return (this.context.calls ?? []).filter((call) => typeof call === 'object' && call.stage !== 'settled');
  }

  #start(input: Fields): void {
    if (this.#state === '') this.input = input;
    this.#rest();
    if (this.#state === 'pending') this.#pausedAt = this.#progress;
    for (const answer of Array.isArray(input.answers) ? input.answers : []) this.#answer(answer as Answer);
    if (input.isCancelled) this.cues.push({ type: 'cancel', at: this.#moment });
  }

  #see({ value = '', context = {} }: InspectedSnapshot): void {
    const isFirst = this.#state === '';
    this.#state = statePath(value);
    this.context = context;
    if (isFirst && 'checkpoint' in this.input) this.#takeUp();
    if (this.#state.endsWith('callingModel')) this.opening ??= this.messages.length;
    // The replay does not compact, so it must not be told that the window is full.
    if (this.#state.endsWith('compacting') && this.#hasJustFailed) this.replies.pop();
    this.#hasJustFailed &&= this.#state.endsWith('ready');
    for (const call of this.#openCalls) {
      if (call.member) this.doubts.add('members');
      else if (call.stage === 'suspended') this.#asking.set(call.request.id, call.id);
      for (const { request } of call.grants ?? []) if (!call.member) this.#asking.delete(request.id);
    }
    if (this.context.signOff) this.#asking.set(this.context.signOff.id, 'finalReply');
  }

  /** The recording begins with a resume, so the replay begins with the reply that was being dealt with. */
  #takeUp(): void {
    this.doubts.add('begunElsewhere');
    const message = this.messages.at(-1);
    if (message?.role !== 'assistant') return;
    this.opening = this.messages.length - 1;
    const open = this.#openCalls;
    const calls = message.tool_calls?.filter(({ id }) => open.some((call) => call.id === id));
    if (calls?.length !== 0) this.replies.push(scriptedReply({ message: { ...message, tool_calls: calls } }));
    for (const { id, grants = [] } of open) {
      for (const { request, answer } of grants) {
        if (request.kind !== 'approval') this.results.ask(id, request);
        this.#asking.set(request.id, id);
        this.#answer(answer);
      }
    }
  }

  #receive(event: InspectedPayload, sourceId: string | undefined): void {
    const { type } = event;
    if (type === 'xstate.init') return;
    this.#rest();
    if (type === 'run' && this.opening === undefined) this.input = event;
    else if (type === 'answer') this.#answer(event.answer as Answer);
    else if (type === 'message') this.cues.push({ type, at: this.#moment, prompt: textIn(event.prompt) });
    else if (type === 'cancel' || type === 'deadline') this.cues.push({ type, at: this.#moment });
    else if (type === 'xstate.done.actor.callModel') this.#reply(event.output as ModelReply);
    else if (type === 'xstate.error.actor.callModel') this.#failure(event.error as Fault);
    else if (type === 'xstate.done.actor.verify') this.#verdict(event.output as Fields);
    else if (type === 'xstate.error.actor.verify') this.verdicts.push({ throws: (event.error as Fault).message });
    else if (/^xstate\.(done|error)\./.test(type)) this.results.end(sourceId, event.output as Fields | undefined);
  }

  #hear(payload: InspectedPayload): void {
    const event = payload as LoopEvent | { type: 'message'; index: number; message: Message };
    if (event.type === 'message') this.#log(event.index, event.message);
    else if (event.type === 'outcome') this.#outcome = event.outcome;
    else if (event.type === 'compaction') this.doubts.add('compacted');
    else if (event.type === 'toolResult') this.#settle(event);
    else if (event.type === 'jobStarted') this.results.startJob(event);
    else if (event.type === 'jobResult') {
      const { type, name, output, isError } = event;
      this.cues.push({ type, at: this.#moment, name, output, ...(isError && { isError }) });
    }
  }

  #log(index: number, message: Message): void {
    // A resumed run sends its transcript again.
    if (index < this.messages.length) return;
    this.messages[index] = message;
    if (Array.isArray(message.content)) this.doubts.add('attached');
    if (message.role === 'assistant' && this.#unlogged)
      this.replies[this.replies.length - 1] = scriptedReply(this.#unlogged, message);
    if (message.role === 'assistant') this.#unlogged = undefined;
    if (message.role === 'tool' && this.opening !== undefined) this.results.log(message);
    const steering = this.cues.findLast((cue) => cue.type === 'message' && says(cue.prompt)(message));
    if (steering?.type === 'message') steering.prompt = textIn(message.content);
  }

  #reply(reply: ModelReply): void {
    this.#unlogged = reply;
    this.replies.push(scriptedReply(reply));
  }

  #failure(error: Fault & { hook?: string; reply?: ModelReply }): void {
    if (error.reply) this.#reply(error.reply);
    // The agent's own hook fails again, before any model call.
    else if (!error.hook) {
      this.replies.push(scriptedFailure(error));
      this.#hasJustFailed = true;
    }
  }

  #verdict({ ok, reason, pending }: Fields): void {
    const verdict = defined({ ok: ok === true, reason: reason as string | undefined });
    this.verdicts.push(pending ? { asks: needOf(pending as Need) } : verdict);
  }

  #answer({ id, ...answer }: Answer): void {
    const to = this.#asking.get(id);
    this.#asking.delete(id);
    if (to) this.cues.push({ type: 'answer', to, ...answer });
  }

  #settle(result: LoopEvent & { type: 'toolResult' }): void {
    this.results.settle(result);
    this.#resultCount += 1;
    for (const [requestId, to] of this.#asking) {
      if (to !== result.id || !result.output.includes('its request expired')) continue;
      this.doubts.add('expired');
      this.#answer({ id: requestId, ok: false, reason: 'It expired.' });
    }
  }
}
