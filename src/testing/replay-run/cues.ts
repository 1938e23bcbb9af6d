import { openRequests } from '../../guards/approvals.js';
import type { LoopContext } from '../../machines/context.js';
import type { MachineEvent } from '../../machines/events.js';
import type { RunCue, RunMoment } from './recorded-run.js';
import type { OpenJob } from './stand-ins.js';

/** A run at rest. */
export interface Stage {
  now: RunMoment;
  context: LoopContext;
  openJobs: OpenJob[];
  send: (event: MachineEvent) => void;
}

/** Makes a cue happen if its time has come, and says whether it had. */
export function playIfDue(cue: RunCue, { now, context, openJobs, send }: Stage): boolean {
  if (cue.type === 'answer') {
    const { type, to, ...answer } = cue;
    const request = openRequests(context).find(
      (each) => (each === context.signOff ? 'finalReply' : each.call.id) === to,
    );
    if (request) send({ type, answer: { id: request.id, ...answer } });
    return request !== undefined;
  }
  if (!hasCome(cue.at, now)) return false;
  if (cue.type !== 'jobResult') {
    send(cue.type === 'message' ? { type: cue.type, prompt: cue.prompt } : { type: cue.type });
    return true;
  }
  const at = openJobs.findIndex(({ name }) => name === cue.name);
  if (at !== -1) openJobs.splice(at, 1)[0]?.end({ output: cue.output, isError: cue.isError ?? false });
  return at !== -1;
}

function hasCome({ replies, results, state }: RunMoment, now: RunMoment): boolean {
  if (now.replies < replies || now.results < results) return false;
  return now.state === state || now.replies > replies || now.results > results;
}
