import type { Answer, PendingRequest } from '../../domain/pending.js';
import { INTERRUPTED } from '../../domain/tool-result.js';
import type { InspectedPayload, InspectedSnapshot } from '../../inspect/protocol.js';
import { defined, isRecord } from '../../internal/json.js';
import type { Call } from '../../machines/calls/stages.js';
import type { LoopContext } from '../../machines/context.js';
import type { LoopEvent } from '../../machines/events.js';
import { statePath } from '../../machines/state-path.js';
import type { Usage } from '../../transcript/reply.js';
import type { StepOf, Trace, TracedMessage, TraceStep } from './trace.js';

type Emitted = LoopEvent | { type: 'message'; index: number; message: TracedMessage };

/** What one actor of the loop did: the part of a run between a start or a resume, and an ending or a crash. */
export class ActorTrace {
  /** Known from the first snapshot in which the run has begun. */
  run: Pick<Trace, 'runId' | 'agent'> | undefined;
  readonly isResumed: boolean;
  readonly messages: TracedMessage[] = [];
  readonly #answers: unknown[];
  readonly #steps: TraceStep[] = [];
  readonly #asked = new Set<string>();
  /** XState reports a macrostep's snapshots before the events that they emit, so their steps wait here. */
  #held: TraceStep[] = [];
  #state = '';

  constructor(input: unknown) {
    const { checkpoint, answers } = isRecord(input) ? input : {};
    this.isResumed = checkpoint !== undefined;
    this.#answers = Array.isArray(answers) ? answers : [];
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
    const state = statePath(value);
    if (state !== this.#state) this.#held.push({ type: 'state', state });
    this.#state = state;
  }

  onReceived(event: InspectedPayload): void {
    const { type } = event;
    if (type === 'cancel' || type === 'deadline') this.add([{ type }]);
    else if (type === 'memberSpent') this.add([{ type, tokens: (event.usage as Usage).totalTokens }]);
    else if (type === 'answer') this.add(answerSteps(event.answer));
    // The first macrostep is announced before `xstate.init`, and its events are emitted after it.
    else if (type !== 'xstate.init') this.add([]);
  }

  onEmitted(payload: InspectedPayload): void {
    const event = payload as Emitted;
    if (event.type === 'message') this.messages[event.index] = event.message;
    if (event.type === 'toolCall') this.#steps.push({ type: 'call', id: event.id, name: event.name, args: event.args });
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
    const { maxAttempts, maxTurns, maxTokens, maxToolCalls } = context.bounds;
    const budget = defined({ maxAttempts, maxTurns, maxTokens, maxToolCalls });
    this.run = { runId, agent };
    if (!this.isResumed) {
      this.#steps.push({ type: 'start', budget });
      return;
    }
    const spent = { attempts, turns: turnsThisAttempt, tokens: usage.totalTokens, toolCalls: callsRun };
    const open = calls.filter(({ stage }) => stage !== 'settled').map(({ id }) => id);
    const passed = verdict?.attempt === attempts ? verdict.ok : undefined;
    // The actor that asked may be missing from the recording, so the grants say what was asked and answered.
    const granted = calls.flatMap((call) =>
      (call.grants ?? []).flatMap(({ request, answer }) => [...this.#ask(call, request), ...answerSteps(answer)]),
    );
    const refused = this.#answers.filter((answer) => isRecord(answer) && !answer.ok).flatMap(answerSteps);
    this.#steps.push(defined({ type: 'resume', budget, spent, open, passed }), ...granted, ...refused);
    this.#steps.push(...calls.flatMap(interruptedSteps));
  }

  #ask({ id, name, member }: Call, request: PendingRequest | undefined): TraceStep[] {
    if (!request || this.#asked.has(request.id)) return [];
    // A team member's request is judged in the member's trace: its call goes on even after a refusal.
    if (member?.requests.some((own) => own.id === request.id)) return [];
    this.#asked.add(request.id);
    return [{ type: 'ask', id, name, requestId: request.id, kind: request.kind }];
  }
}

function answerSteps(answer: unknown): TraceStep[] {
  const { id, ok }: Partial<Answer> = isRecord(answer) ? answer : {};
  return typeof id === 'string' && typeof ok === 'boolean' ? [{ type: 'answer', requestId: id, ok }] : [];
}

/** Restoring gives this result to a call that a crash interrupted, and emits nothing. */
function interruptedSteps(call: Call): TraceStep[] {
  if (call.stage !== 'settled' || call.result?.output !== INTERRUPTED) return [];
  return [{ type: 'toolResult', id: call.id, name: call.name, output: INTERRUPTED, isError: true }];
}
