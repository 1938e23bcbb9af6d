import { excerpt } from '../../internal/text.js';
import type { CallModelOutput } from '../../machines/actor-types.js';
import { toUsage } from '../../transcript/reply.js';
import type { Sample } from '../judge-samples.js';
import { type MessageReply, reply } from '../reply.js';
import type { Move, Scene } from './scene.js';

const FINISH_REASONS = { complete: 'stop', cutOff: 'length', filtered: 'contentFilter' } as const;

/** A reply costs no tokens unless the move is about them, so that a long path meets only the budget that it aims at. */
export function replies({ context }: Scene, says: string, given: MessageReply, tokens = 0): Move {
  const calls = given.calls.map((call, index) => ({ ...call, id: `call_${context.turns}_${index}` }));
  const output: CallModelOutput = {
    message: {
      role: 'assistant',
      content: given.text ?? null,
      tool_calls: calls.map(({ id, name, args }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(args) },
      })),
    },
    finishReason: FINISH_REASONS[given.ending],
    usage: toUsage(tokens, 0),
  };
  const deltas = context.stream && given.text ? [{ type: 'deltas', deltas: [{ type: 'text', text: given.text }] }] : [];
  return {
    says,
    events: [...deltas, { type: 'xstate.done.actor.callModel', output }],
    perform: (stage) => stage.cue('model', { ...given, calls, usage: { promptTokens: tokens, completionTokens: 0 } }),
  };
}

export const answers = (scene: Scene): Move => replies(scene, 'the model answers', reply.text('A scripted answer.'));

export const saysNothing = (scene: Scene): Move => replies(scene, 'the reply is empty', reply.text(''));

export function inWords({ name, args }: Sample): string {
  return Object.keys(args).length > 0 ? `${name} ${excerpt(JSON.stringify(args), 80)}` : name;
}

export function calls(scene: Scene, samples: Sample[], tokens?: number): Move {
  const kinds = [...new Set(samples)];
  const shown = kinds.map(inWords).join(' and ');
  const times = samples.length > kinds.length ? ` ${samples.length} times at once` : '';
  const invalid = samples[0]?.fate === 'invalid' ? ', which is invalid' : '';
  return replies(scene, `the model calls ${shown}${times}${invalid}`, reply.calls(samples), tokens);
}

export function failsWith(status: number, retryAfterMs?: 0): Move {
  const message = 'a scripted failure';
  const headers = retryAfterMs === undefined ? undefined : { 'retry-after': '0' };
  return {
    says: `the request fails with ${status}`,
    events: [{ type: 'xstate.error.actor.callModel', error: { name: 'ModelError', message, status, retryAfterMs } }],
    perform: (stage) => stage.cue('model', reply.httpError(status, message, { headers })),
  };
}
