import type { Answer, Grant, PendingRequest } from '../../domain/pending.js';
import { isInterruptedOutput } from '../../domain/tool-result.js';
import type { InspectedPayload, InspectedSnapshot } from '../../inspect/protocol.js';
import { defined, type Fields, fieldsOf, isRecord, isSameJson, toJson } from '../../internal/json.js';
import type { ValidateCallsInput, Validation } from '../../machines/actor-types.js';
import type { Call } from '../../machines/calls/stages.js';
import type { LoopContext } from '../../machines/context.js';
import type { LoopEvent } from '../../machines/events.js';
import { statePath } from '../../machines/state-path.js';
import type { Usage } from '../../transcript/reply.js';
import { type Child, spendingOf, stepsOfOutput } from './child-steps.js';
import type { StepOf, Trace, TracedMessage, TraceStep } from './trace.js';

type Emitted = LoopEvent | { type: 'message'; index: number; message: TracedMessage };
type Chart = { states?: Record<string, Chart | undefined> };
type Asker = Pick<Call, 'id' | 'name' | 'member' | 'asked'>;

/** What one actor of the loop did: the part of a run between a start or a resume, and an ending or a crash. */
export class ActorTrace {
  /** Known from the first snapshot in which the run has begun. */
  run: Pick<Trace, 'runId' | 'agent'> | undefined;
  readonly isResumed: boolean;
  readonly messages: TracedMessage[] = [];
  readonly #answers: unknown[];
  readonly #unread: number;
  readonly #isRetry: true | undefined;
  readonly #hasOutput: boolean;
  /** No arguments were cut, so they can be compared. */
  readonly #isWhole: boolean;
  /** The arguments that answers have given. */
  readonly #edits: { id: string; args: Fields }[] = [];
  readonly #steps: TraceStep[] = [];
  readonly #asked = new Set<string>();
  /** XState reports a macrostep's snapshots before the events that they emit, so their steps wait here. */
  #held: TraceStep[] = [];
  #state = '';
  /** The verifier has given a verdict that the chart has yet to announce. */
  #isJudged = false;

  constructor(chart: unknown, input: unknown, isWhole: boolean) {
    const { checkpoint, answers, retry } = fieldsOf(input);
    this.isResumed = checkpoint !== undefined;
    this.#answers = Array.isArray(answers) ? answers : [];
    this.#unread = isRecord(checkpoint) && Array.isArray(checkpoint.inbox) ? checkpoint.inbox.length : 0;
    this.#hasOutput = (chart as Chart).states?.running?.states?.parsingOutput !== undefined;
    this.#isRetry = retry === true || undefined;
    this.#isWhole = isWhole;
  }

  get steps(): TraceStep[] {
    return [...this.#steps, ...this.#held];
  }

  add(steps: TraceStep[]): void {
    this.#steps.push(...this.#held, ...steps);
    this.#held = [];
  }

  onSnapshot({ value, context: fields }: InspectedSnapshot): void {
    const context = fields as LoopContext | undefined;
    if (value === undefined || !(context && context.attempts > 0)) return;
    // A long list ends in a note.
    const calls = Array.isArray(context.calls) ? context.calls.filter((call) => typeof call === 'object') : [];
    if (!this.run) this.#begin(context, calls);
    for (const call of calls) if (call.stage === 'suspended') this.#held.push(...this.#ask(call, call.request));
    if (context.signOff) this.#held.push(...this.#ask(context.signOff.call, context.signOff));
    const state = statePath(value);
    if (state !== this.#state) this.#held.push({ type: 'state', state });
    this.#state = state;
  }

  onReceived(event: InspectedPayload): void {
    const { type } = event;
    if (type === 'cancel' || type === 'deadline') this.add([{ type }]);
    else if (type === 'memberSpent') this.add([{ type, ...spendingOf(event as { usage?: Usage }) }]);
    else if (type === 'answer') this.add(this.#answer(event.answer));
    else if (type === 'message' && event.prompt) this.add([{ type }]);
    // The first macrostep is announced before `xstate.init`, and its events are emitted after it.
    else if (type !== 'xstate.init') this.add([]);
  }

  onOutput(child: Child, output: unknown): void {
    const steps = stepsOfOutput(child, output);
    this.#isJudged = steps.some(({ type }) => type === 'verdict');
    this.add([...(child.name === 'validateCalls' ? this.#edited(child.input, output) : []), ...steps]);
  }

  onEmitted(payload: InspectedPayload): void {
    const event = payload as Emitted;
    if (event.type === 'message') this.messages[event.index] = event.message;
    if (event.type === 'toolCall') this.#steps.push({ type: 'call', id: event.id, name: event.name, args: event.args });
    if (event.type === 'steered' || event.type === 'compaction') this.#steps.push({ type: event.type });
    // The chart fails a reply itself if it does not fit, say. It never passes one.
    if (event.type === 'verdict' && !event.ok && !this.#isJudged)
      this.#steps.push(defined({ type: 'verdict', ok: false, reason: event.reason }));
    if (event.type === 'denial') this.#deny(event);
    if (event.type === 'toolResult') {
      const { type, id, name, output, isError } = event;
      this.#steps.push({ type, id, name, output, isError });
    }
    if (event.type === 'outcome') {
      const { status, cause, stoppedBy } = event.outcome;
      this.add([defined({ type: 'ending', status, cause, stoppedBy })]);
    }
  }

  /** Validation asks every call whether it needs approval, but guardrails come first, and nobody approves a denied call. */
  #deny(denial: StepOf<'denial'>): void {
    const latest = this.#steps.findLastIndex((step) => 'id' in step && step.id === denial.id);
    if (this.#steps[latest]?.type === 'needsApproval') this.#steps.splice(latest, 1);
    this.#steps.push({ ...denial });
  }

  #begin(context: LoopContext, calls: Call[]): void {
    const { runId, agent, attempts, turnsThisAttempt, usage, callsRun, verdict } = context;
    const { maxAttempts, maxTurns, maxTokens, maxCost, maxToolCalls } = context.bounds;
    const budget = defined({ maxAttempts, maxTurns, maxTokens, maxCost, maxToolCalls });
    this.run = { runId, agent };
    const hasOutput = this.#hasOutput || undefined;
    if (!this.isResumed) {
      this.#steps.push(defined({ type: 'start', budget, hasOutput }));
      return;
    }
    const spent = { attempts, turns: turnsThisAttempt, ...spendingOf({ usage }), toolCalls: callsRun };
    const open = calls.filter(({ stage }) => stage !== 'settled').map(({ id }) => id);
    const passed = verdict?.attempt === attempts ? verdict.ok : undefined;
    // The actor that asked may be missing from the recording, so the grants say what was asked and answered.
    const retell = (asker: Asker, { request, answer }: Grant): void => {
      this.#steps.push(...this.#ask(asker, { ...request, problem: undefined }));
      this.#steps.push(...this.#answer(answer));
    };
    const unread = this.#unread || undefined;
    this.#steps.push(
      defined({ type: 'resume', budget, hasOutput, isRetry: this.#isRetry, unread, spent, open, passed }),
    );
    for (const call of calls) for (const grant of call.grants ?? []) retell(call, grant);
    for (const grant of context.signOffs ?? []) retell(grant.request.call, grant);
    const refused = this.#answers.filter((answer) => isRecord(answer) && !answer.ok);
    this.#steps.push(...refused.flatMap((answer) => this.#answer(answer)), ...calls.flatMap(interruptedSteps));
  }

  #ask({ id, name, member, asked }: Asker, request: PendingRequest | undefined): TraceStep[] {
    // A request whose edit was invalid is open again under the same id.
    const key = `${request?.id} ${request?.problem && asked}`;
    if (!request || this.#asked.has(key)) return [];
    // A team member's request is judged in the member's trace: its call goes on even after a refusal.
    if (member?.requests.some((own) => own.id === request.id)) return [];
    this.#asked.add(key);
    const args = this.#isWhole ? request.call.args : undefined;
    return [defined({ type: 'ask', id, name, requestId: request.id, kind: request.kind, args })];
  }

  #answer(answer: unknown): TraceStep[] {
    const { id: requestId, ok, args: given }: Partial<Answer> = fieldsOf(answer);
    if (typeof requestId !== 'string' || typeof ok !== 'boolean') return [];
    const args = this.#isWhole && isRecord(given) ? toJson(given) : undefined;
    const ask = args && this.steps.findLast((step) => step.type === 'ask' && step.requestId === requestId);
    if (args && ask?.type === 'ask') this.#edits.push({ id: ask.id, args });
    return [defined({ type: 'answer', requestId, ok, args })];
  }

  #edited(input: unknown, output: unknown): TraceStep[] {
    if (this.#edits.length === 0) return [];
    return (input as ValidateCallsInput).flatMap(({ id, args }) => {
      const isEdit = isSameJson(this.#edits.findLast((edit) => edit.id === id)?.args, args);
      const validation = (output as Validation[]).find((each) => each.id === id);
      return isEdit && validation && 'args' in validation ? { type: 'edited', id, args: validation.args } : [];
    });
  }
}

/** Restoring gives this result to a call that a crash or a stop interrupted, and emits nothing. */
function interruptedSteps(call: Call): TraceStep[] {
  if (call.stage !== 'settled' || !isInterruptedOutput(call.result?.output)) return [];
  return [{ type: 'toolResult', id: call.id, name: call.name, output: call.result.output, isError: true }];
}
