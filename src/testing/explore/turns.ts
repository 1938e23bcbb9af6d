import type { Answer, PendingRequest } from '../../domain/pending.js';
import { defined } from '../../internal/json.js';
import { type Reply, reply } from '../reply.js';
import type { Cue, Work } from '../world/gates.js';
import type { Interruption, Scenario, ScenarioCall, ScenarioTurn } from './scenario.js';

const TOOL_FAULTS = { toolFails: 'fails', toolThrows: 'throws', toolAsks: 'asks', badJson: undefined } as const;
const VERDICTS = {
  rejected: { ok: false },
  verifierThrows: { fault: 'throws' },
  verifierAsks: { fault: 'asks' },
} as const;

/** What a person writes that the input guardrails are to deny. */
export const DENIED_PROMPT = 'A scripted message to deny.';

/** Keeps the place in a scenario's turns. */
export class Turns {
  /** A model call begins the next turn, unless it repeats one that a crash left without a reply. */
  hasReplied = false;
  readonly #turns: readonly ScenarioTurn[];
  readonly #hasStore: boolean;
  #index = -1;
  #finished = 0;
  #order: number[] = [];
  #interruptions: Interruption[] = [];

  constructor({ turns = [], store = false }: Scenario) {
    this.#turns = turns;
    this.#hasStore = store;
    this.#advance();
  }

  get #current(): ScenarioTurn {
    return this.#turns[this.#index] ?? {};
  }

  /** `text` is the final reply of a turn that gives none. */
  cueFor({ actor, input }: Work, text: string): Cue {
    if (actor === 'callModel' && this.hasReplied) this.#advance();
    const { verdict, summary } = this.#current;
    if (actor === 'callModel') return { reply: replyOf({ text, ...this.#current }, this.#index) };
    if (actor === 'verify') return verdict ? VERDICTS[verdict] : {};
    if (actor === 'summarize') return summary ? { reply: reply.httpError(400, 'scripted fault') } : {};
    if (actor === 'screenPrompt') return { ok: (input as unknown) !== DENIED_PROMPT };
    const { fault, result } = this.#callOf(input?.id) ?? {};
    return { fault: fault && TOOL_FAULTS[fault], result };
  }

  answerTo({ id, call, problem }: PendingRequest): Answer | undefined {
    const { answer, edit }: Partial<ScenarioCall> =
      call.id === id ? { answer: this.#current.answer } : (this.#callOf(call.id) ?? {});
    // An edit voids earlier answers, so to edit each request would go on for ever.
    const args = id.endsWith('.0') && !problem && !answer ? edit : undefined;
    return answer === 'unanswered' ? undefined : defined({ id, ok: !answer, args });
  }

  takeInterruption(): Interruption['by'] | undefined {
    const due = this.#interruptions.findIndex(({ after = 0 }) => after === this.#finished);
    return due < 0 ? undefined : this.#interruptions.splice(due, 1)[0]?.by;
  }

  /** Picks what finishes next. */
  choose<T>(choices: readonly T[]): T | undefined {
    this.#finished++;
    return choices.length > 1 ? choices[(this.#order.shift() ?? 0) % choices.length] : choices[0];
  }

  #advance(): void {
    // Kept scenarios count one more write at the end of a turn with calls. What they put there comes straight after it.
    const hasLastWrite = this.#hasStore && !!this.#current.calls?.length;
    const late = this.#interruptions.filter(({ after }) => hasLastWrite && after === this.#finished);
    this.#index++;
    this.hasReplied = false;
    this.#finished = 0;
    this.#order = [...(this.#current.order ?? [])];
    this.#interruptions = [...late.map(({ by }) => ({ by })), ...(this.#current.interruptions ?? [])];
  }

  #callOf(id: unknown): ScenarioCall | undefined {
    return this.#current.calls?.find((_, position) => callId(this.#index, position) === id);
  }
}

const callId = (turn: number, position: number): string => `call_${turn}_${position}`;

/** A reply costs no tokens unless its turn says so, so that a long run meets only the budget that it aims at. */
export function replyOf({ calls = [], text = 'Done.', tokens = 0, padding, fault }: ScenarioTurn, turn: number): Reply {
  const usage = { promptTokens: tokens, completionTokens: 0 };
  const scripted = calls.map(({ name, args, fault }, position) => ({
    id: callId(turn, position),
    name,
    args: fault === 'badJson' ? '{"cut' : args,
  }));
  const prose = padding ? ''.padEnd(padding, 'Scripted prose. ') : undefined;
  const message = calls.length > 0 ? reply.calls(scripted, { text: prose, usage }) : reply.text(text, { usage });
  switch (fault) {
    case undefined:
      return message;
    case 'empty':
      return reply.text('', { usage });
    case 'misfit':
      return reply.text('A scripted reply that is no JSON.', { usage });
    case 'cutOff':
      return reply.cutOff(message);
    case 'filtered':
      return { ...message, ending: 'filtered' };
    case 'overflow':
      return reply.httpError(400, 'a scripted context overflow', { code: 'context_overflow' });
    case 'networkError':
      return reply.networkError();
    default:
      return reply.httpError(Number(fault.slice('http'.length)), 'scripted fault');
  }
}
