// What one turn of a scenario has the outside world do. Explored scenarios, paths and proofs are all told in turns.
import { type Reply, reply } from '../reply.js';
import type { Cue, Work } from './gates.js';
import type { ScenarioCall, ScenarioTurn } from './scenario.js';

export interface Turn extends ScenarioTurn {
  /** Its place in the run, which names its calls. By default it is the number that the chart gives the turn. */
  index?: number;
  /** A reply that the other fields cannot describe. */
  reply?: Reply;
  /** The model call blocks the event loop until the next timer is due. */
  blocks?: true;
}

const CUES: Record<string, Cue> = {
  toolFails: { fault: 'fails' },
  toolThrows: { fault: 'throws' },
  toolAsks: { fault: 'asks' },
  rejected: { ok: false },
  verifierThrows: { fault: 'throws' },
  verifierAsks: { fault: 'asks' },
  summaryFails: { reply: failure(400) },
};

export const callId = (turn: number, position: number): string => `call_${turn}_${position}`;

export function callIn({ calls, index = 0 }: Turn, id: unknown): ScenarioCall | undefined {
  return calls?.find((_, position) => callId(index, position) === id);
}

/** The cue for a piece of work, if the turn has it go wrong. */
export function mishapIn(turn: Turn, { actor, input }: Work): Cue | undefined {
  const mishap = { verify: turn.verdict, summarize: turn.summary }[actor] ?? callIn(turn, input?.id)?.fault;
  return mishap && CUES[mishap];
}

export function failure(status: number, headers?: Record<string, string>): Reply {
  return reply.httpError(status, 'scripted fault', { headers });
}

/** A reply costs no tokens unless its turn says so, so that a long run meets only the budget that it aims at. */
export function replyIn(turn: Turn): Reply {
  const { calls = [], text = 'Done.', tokens = 0, padding, fault, index = 0 } = turn;
  const usage = { promptTokens: tokens, completionTokens: 0 };
  const scripted = calls.map(({ name, args, fault }, position) => ({
    id: callId(index, position),
    name,
    args: fault === 'badJson' ? '{"cut' : args,
  }));
  const prose = padding ? ''.padEnd(padding, 'Scripted prose. ') : undefined;
  const message = calls.length > 0 ? reply.calls(scripted, { text: prose, usage }) : reply.text(text, { usage });
  switch (fault) {
    case undefined:
      return turn.reply ?? message;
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
      return failure(Number(fault.slice('http'.length)));
  }
}
