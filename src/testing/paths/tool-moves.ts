import type { Job } from '../../domain/job.js';
import { type Need, pending } from '../../domain/pending.js';
import { toToolResult } from '../../domain/tool-result.js';
import type { Validation } from '../../machines/actor-types.js';
import type { Call } from '../../machines/context.js';
import { jobActorId, toolActorId } from '../../machines/read-event.js';
import { modelsArgs } from '../../machines/updates/requests.js';
import { toUsage } from '../../transcript/reply.js';
import type { Sample } from '../judge-samples.js';
import type { Move, Scene } from './scene.js';
import type { ToolCue } from './stage.js';

const EXPIRY_MS = 60_000;

export function validates(scene: Scene): Move {
  const output = scene.context.calls
    .filter(({ stage }) => stage === 'new')
    .map((call): Validation => ({ ...sampleOf(scene, call).validation, id: call.id }));
  return {
    says: 'the calls are validated',
    isQuiet: true,
    events: [{ type: 'xstate.done.actor.validateCalls', output }],
    perform: (stage) => stage.cue('validation', undefined),
  };
}

export function returns(scene: Scene, call: Call): Move {
  const { result = `A scripted result of ${call.name}.` } = sampleOf(scene, call);
  const sends = call.member && { type: 'memberSpent', usage: toUsage(0, 0), agent: call.name };
  return finishes(scene, call, `${call.name} returns`, toToolResult(result), {
    succeeds: !sends,
    run: () => result,
    sends,
  });
}

export function startsJob(scene: Scene, call: Call): Move {
  const job = { id: 'scripted', name: 'A scripted job' };
  const output = 'The job has started.';
  return {
    says: `${call.name} starts a job`,
    events: [
      { type: 'startJob', job },
      { type: `xstate.done.actor.${actorOf(scene, call)}`, output: { output } },
    ],
    perform(stage) {
      const run: ToolCue['run'] = (_, { background }) => {
        background(job.name, (signal) => stage.awaitCue('job', signal));
        return output;
      };
      return stage.cue(`tool ${call.id}`, { run });
    },
  };
}

export function jobEnds({ state }: Scene, job: Job): Move {
  const output = 'A scripted result of the job.';
  return {
    says: `the job ends in ${state}`,
    events: [{ type: `xstate.done.actor.${jobActorId(job)}`, output: { output, isError: false } }],
    perform: (stage) => stage.cue('job', output),
  };
}

export function throws(scene: Scene, call: Call): Move {
  return finishes(scene, call, `${call.name} throws`, { output: 'failed', isError: true }, { run: fail });
}

export function asks(scene: Scene, call: Call): Move {
  const { now, context } = scene;
  // Before any deadline, which would otherwise keep the request from ever expiring.
  const expiresAt = Math.min(now + EXPIRY_MS, (now + (context.deadline?.at ?? Infinity)) / 2);
  const need: Need = { kind: 'scripted', prompt: `May ${call.name} go on?`, expiresAt };
  return finishes(scene, call, `${call.name} asks a question`, { pending: need }, { run: () => pending(need) });
}

export function failsInHook(scene: Scene, call: Call, hook: string): Move {
  const output = { output: 'failed', isError: true, fault: { name: 'Error', message: 'failed', hook } };
  return finishes(scene, call, `the ${hook} hook throws`, output, { run: () => '', hooks: { [hook]: fail } });
}

export function actorOf({ context }: Scene, call: Call): string {
  return toolActorId(context, call);
}

function finishes(scene: Scene, call: Call, says: string, output: object, cue: ToolCue): Move {
  return {
    says,
    events: [...(cue.sends ? [cue.sends] : []), { type: `xstate.done.actor.${actorOf(scene, call)}`, output }],
    perform: (stage) => stage.cue(`tool ${call.id}`, cue),
  };
}

function sampleOf({ cast, context }: Scene, call: Call): Sample {
  const written = JSON.stringify(modelsArgs(context, context.calls.indexOf(call)));
  return cast.samples.find(({ name, args }) => name === call.name && JSON.stringify(args) === written) ?? cast.filler;
}

function fail(): never {
  throw new Error('a scripted failure');
}
