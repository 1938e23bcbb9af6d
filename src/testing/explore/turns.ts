import type { PendingRequest } from '../../domain/pending.js';
import { type Reply, reply } from '../reply.js';
import type { Cue, Work } from '../world/gates.js';
import type { Interruption, ScenarioCall, ScenarioTurn } from './scenario.js';

const TOOL_FAULTS = { toolFails: 'fails', toolThrows: 'throws', toolAsks: 'asks', badJson: undefined } as const;

/** Keeps the place in a scenario's turns. */
export class Turns {
  /** A model call begins the next turn, unless it repeats one that a crash left without a reply. */
  hasReplied = false;
  readonly #turns: readonly ScenarioTurn[];
  #index = -1;
  #finished = 0;
  #order: number[] = [];
  #interruptions: Interruption[] = [];

  constructor(turns: readonly ScenarioTurn[]) {
    this.#turns = turns;
    this.#advance();
  }

  get #current(): ScenarioTurn {
    return this.#turns[this.#index] ?? {};
  }

  cueFor({ actor, input }: Work): Cue {
    if (actor === 'callModel' && this.hasReplied) this.#advance();
    const { verdict } = this.#current;
    if (actor === 'callModel') return { reply: replyOf(this.#current, this.#index) };
    if (actor === 'verify') return verdict === 'verifierThrows' ? { fault: 'throws' } : { ok: verdict && false };
    const { fault, result } = this.#callOf(input?.id) ?? {};
    return { fault: fault && TOOL_FAULTS[fault], result };
  }

  answerTo({ call }: PendingRequest): ScenarioCall['answer'] {
    return this.#callOf(call.id)?.answer;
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
    this.#index++;
    this.hasReplied = false;
    this.#finished = 0;
    this.#order = [...(this.#current.order ?? [])];
    this.#interruptions = [...(this.#current.interruptions ?? [])];
  }

  #callOf(id: unknown): ScenarioCall | undefined {
    return this.#current.calls?.find((_, position) => callId(this.#index, position) === id);
  }
}

const callId = (turn: number, position: number): string => `call_${turn}_${position}`;

/** A reply costs no tokens unless its turn says so, so that a long run meets only the budget that it aims at. */
export function replyOf({ calls = [], text = 'Done.', tokens = 0, fault }: ScenarioTurn, turn: number): Reply {
  const usage = { promptTokens: tokens, completionTokens: 0 };
  const scripted = calls.map(({ name, args, fault }, position) => ({
    id: callId(turn, position),
    name,
    args: fault === 'badJson' ? '{"cut' : args,
  }));
  const message = calls.length > 0 ? reply.calls(scripted, { usage }) : reply.text(text, { usage });
  switch (fault) {
    case undefined:
      return message;
    case 'empty':
      return reply.text('', { usage });
    case 'cutOff':
      return reply.cutOff(message);
    case 'filtered':
      return { ...message, ending: 'filtered' };
    case 'networkError':
      return reply.networkError();
    default:
      return reply.httpError(Number(fault.slice('http'.length)), 'scripted fault');
  }
}
