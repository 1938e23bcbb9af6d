import type { AnyEventObject } from 'xstate';
import type { PendingRequest } from '../../domain/pending.js';
import { checkpointOf } from '../../machines/to-checkpoint.js';
import type { Move, Scene } from './scene.js';

const FAULT = { name: 'Error', message: 'a scripted failure' };

export function starts({ cast: { prompt } }: Scene, options: { stream?: true }): Move {
  return {
    says: options.stream ? 'the run streams' : 'the run starts',
    isQuiet: !options.stream,
    command: 'run',
    events: [{ type: 'run', prompt, ...options }],
    perform: (stage) => stage.driver.run(prompt, options),
  };
}

export function cancels({ state }: Scene): Move {
  return {
    says: `a cancel comes in ${state}`,
    command: 'cancel',
    events: [{ type: 'cancel' }],
    perform: (stage) => stage.driver.cancel?.(),
  };
}

export function restarts({ state, context, now }: Scene): Move {
  return {
    says: `the run restarts from a checkpoint of ${state}`,
    command: 'restart',
    events: [],
    checkpoint: checkpointOf(context, now),
    perform: (stage) => stage.restart(),
  };
}

/** `waitFor` is asked only once the run rests; until then an answer can only be sent. */
export function decides({ cast, state }: Scene, { id, call, kind }: PendingRequest, ok: boolean): Move {
  const verb = kind === 'approval' ? 'approved' : 'answered';
  const says = `${call.name} is ${ok ? verb : 'refused'}${state === 'pending' ? '' : ' while another call runs'}`;
  const events = [{ type: 'answer', answer: { id, ok } }];
  if (cast.policy.waitsInline && state === 'pending')
    return { says, events, perform: (stage) => stage.cue(`waitFor ${call.id}`, ok) };
  return {
    says,
    command: 'answer',
    events,
    perform: (stage) => stage.driver.answer?.({ id: stage.requestOf(call.id), ok }),
  };
}

export function judges(ok: boolean): Move {
  const verdict = ok ? { ok } : { ok, reason: 'A scripted verdict.' };
  return {
    says: ok ? 'the work verifies' : 'the work does not verify',
    events: [{ type: 'xstate.done.actor.verify', output: verdict }],
    perform: (stage) => stage.cue('verdict', verdict),
  };
}

export const saves: Move = {
  says: 'the store saves',
  isQuiet: true,
  events: [{ type: 'saved' }],
  perform: (stage) => stage.cue('store', undefined),
};

/** The part that waits for this cue fails, and the chart hears of it by this event. */
export function breaks(says: string, cue: string, event: AnyEventObject, hook?: string): Move {
  return {
    says,
    events: [{ ...event, error: { ...FAULT, hook } }],
    perform: (stage) => stage.cue(cue, new Error(FAULT.message)),
  };
}

export function waits(says: string, at: number, event: AnyEventObject, isQuiet = false): Move {
  return { says, isQuiet, at, events: [event], perform: (stage) => stage.advanceTo(at) };
}

/** Time passes during the move, but no timer gets to fire. */
export function late(move: Move, at: number): Move {
  return {
    ...move,
    at,
    perform: (stage) => {
      stage.blockUntil(at);
      return move.perform(stage);
    },
  };
}
