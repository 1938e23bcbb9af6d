import type { Job } from '../domain/job.js';
import type { Answer, Need } from '../domain/pending.js';
import type { CallModelOutput, HookFault, PausedMember } from './actor-types.js';
import type { Call, LoopContext } from './context.js';
import type { MachineEvent, StartInput } from './events.js';

// Named guards and actions are typed for the machine's own events, so XState cannot type an actor's result for them.
export const outputOf = <T>(event: object): T => (event as { output: T }).output;
export const errorOf = (event: object): unknown => (event as { error: unknown }).error;
export const inputOf = (event: object): StartInput => (event as { input?: StartInput }).input ?? {};
export const answerOf = (event: object): Answer => (event as { answer: Answer }).answer;

/** A provided actor's output that has no message is read as an empty reply. */
export function replyOf(event: object): CallModelOutput {
  const reply = outputOf<CallModelOutput | undefined>(event);
  return reply?.message ? reply : { ...reply, message: { role: 'assistant', content: null } };
}

export const hookFaultOf = (event: object): HookFault | undefined =>
  outputOf<{ fault?: HookFault } | undefined>(event)?.fault;
export const needOf = (event: object): Need | undefined => outputOf<{ pending?: Need } | undefined>(event)?.pending;

export const pausedMemberOf = (event: object): PausedMember | undefined =>
  outputOf<{ paused?: PausedMember } | undefined>(event)?.paused;

export function jobActorId({ id }: Job): string {
  return `job.${id}`;
}

/** The job whose actor has finished. */
export function jobOf({ jobs }: LoopContext, event: MachineEvent): Job {
  return jobs.find((job) => event.type === `xstate.done.actor.${jobActorId(job)}`) as Job;
}

/** A tool's actor is named for its call's position, because an id from a model may hold any character. */
export function toolActorId(context: LoopContext, call: Call): string {
  return `tool.${context.calls.indexOf(call)}`;
}

/** The call whose actor has finished or failed. */
export function callOf(context: LoopContext, event: MachineEvent): Call {
  return context.calls[Number(event.type.split('.').at(-1))] as Call;
}
