// What a recorded run has the world do.

import { pending } from '../../domain/pending.js';
import { errorResult } from '../../domain/tool-result.js';
import { defined } from '../../internal/json.js';
import type { Cue } from '../world/gates.js';
import type { World } from '../world/world.js';
import type { RecordedResult, RecordedVerdict, RunCue, RunMoment } from './recorded-run.js';

/** The move that a cue stands for, if its time has come. */
export function dueMove(cue: RunCue, now: RunMoment, world: World): (() => void) | undefined {
  const { actor, gates, requests, snapshot } = world;
  if (cue.type === 'answer') {
    const { type, to, ...answer } = cue;
    const request = requests.find((each) => (each === snapshot.context.signOff ? 'finalReply' : each.call.id) === to);
    return request && (() => actor?.send({ type, answer: { id: request.id, ...answer } }));
  }
  if (!hasCome(cue.at, now)) return undefined;
  if (cue.type === 'message') return () => actor?.send({ type: cue.type, prompt: cue.prompt });
  if (cue.type !== 'jobResult') return () => actor?.send({ type: cue.type });
  const job = gates.waiting.find((gate) => gate.actor === 'runJob' && gate.input.name === cue.name);
  return job && (() => job.open({ result: { output: cue.output, isError: cue.isError ?? false } }));
}

function hasCome({ replies, results, state }: RunMoment, now: RunMoment): boolean {
  if (now.replies < replies || now.results < results) return false;
  return now.state === state || now.replies > replies || now.results > results;
}

export function toolCue(world: World, recorded: Partial<RecordedResult> = {}): Cue {
  const { asks = [], jobs = [], output, isError = false, metadata } = recorded;
  return {
    run({ request, background }) {
      const asked = asks.findLastIndex(({ kind, prompt }) => kind === request?.kind && prompt === request.prompt);
      const need = asks[asked + 1];
      if (need) return pending(need);
      for (const name of jobs) background(name, () => world.cues.get('runJob')?.result);
      if (output === undefined) return errorResult('The recorded run has no result for this call.');
      return defined({ output, isError, metadata });
    },
  };
}

export function verifierCue(
  verdict: RecordedVerdict = { throws: 'The recorded run has no verdict for this reply.' },
): Cue {
  return {
    verify() {
      if ('throws' in verdict) throw new Error(verdict.throws);
      return 'asks' in verdict ? pending(verdict.asks) : verdict;
    },
  };
}
