import type { Job, JobWork } from '../domain/job.js';
import { capped, errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { aFunction, someText } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { randomId } from '../internal/random-id.js';
import { scrub } from '../internal/secrets.js';
import type { ToolContext } from '../tools/define-tool.js';
import type { Workbench } from './workbench.js';

// A function cannot travel in an event, so a job's work waits here for the actor that the chart spawns.
const waiting = new WeakMap<Job, JobWork>();

/** A call's `ctx.background`. `announce` says whether the chart took the job, which it does while the call runs. */
export function jobStarter(
  callKey: string,
  secrets: readonly string[],
  announce: (job: Job) => boolean,
): ToolContext['background'] {
  return (name, work) => {
    someText(name, 'background: name');
    aFunction(work, 'background: work');
    const job = { id: `${callKey}.${randomId().slice(0, 8)}`, name: scrub(name, secrets) };
    waiting.set(job, work);
    if (!announce(job))
      throw new Error(`The job "${job.name}" was not started; call ctx.background before the tool returns.`);
  };
}

export async function runJob({ secrets, limits }: Workbench, job: Job, signal: AbortSignal): Promise<ToolResult> {
  let result: ToolResult;
  try {
    result = toToolResult(await waiting.get(job)?.(signal));
  } catch (error) {
    result = errorResult(messageOf(error));
  }
  return capped(scrub(result, secrets), limits.maxToolResultChars);
}
