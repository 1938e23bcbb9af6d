import type { PendingRequest } from '../../domain/pending.js';
import { type Reply, reply } from '../reply.js';
import type { ScenarioCall, ScenarioTurn } from './scenario.js';

type Interruption = NonNullable<ScenarioTurn['interruptions']>[number];

/** Keeps the place in a scenario's turns. */
export class Turns {
  readonly #turns: readonly ScenarioTurn[];
  #index = -1;
  #hasReplied = true;
  #finished = 0;
  #order: number[] = [];
  #interruptions: Interruption[] = [];

  constructor(turns: readonly ScenarioTurn[]) {
    this.#turns = turns;
    this.onRequest();
  }

  get current(): ScenarioTurn {
    return this.#turns[this.#index] ?? {};
  }

  /** A request begins the next turn, unless it repeats one that a crash left without a reply. */
  onRequest(): void {
    if (!this.#hasReplied) return;
    this.#index++;
    this.#hasReplied = false;
    this.#finished = 0;
    this.#order = [...(this.current.order ?? [])];
    this.#interruptions = [...(this.current.interruptions ?? [])];
  }

  reply(): Reply {
    this.#hasReplied = true;
    return replyOf(this.current, this.#index);
  }

  /** The plan for the call with this `callKey`, which ends in the call's position. */
  callAt(callKey: string): ScenarioCall | undefined {
    return this.current.calls?.[Number(callKey.split('.').at(-1))];
  }

  answerTo({ call }: PendingRequest): ScenarioCall['answer'] {
    return this.current.calls?.find((_, position) => callId(this.#index, position) === call.id)?.answer;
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
}

const callId = (turn: number, position: number): string => `call_${turn}_${position}`;

function replyOf({ calls = [], text = 'Done.', tokens = 0, fault }: ScenarioTurn, turn: number): Reply {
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
