import type { Job } from '../domain/job.js';
import { capped, errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { aFunction, someText } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { randomId } from '../internal/random-id.js';
import { scrub } from '../internal/secrets.js';
import { LOST } from '../machines/jobs/context.js';
import type { ToolContext } from '../tools/define-tool.js';
import type { Step } from './services.js';

/** A call's `ctx.background`. `announce` says whether the chart took the job, which it does while the call runs. */
export function jobStarter(
  callKey: string,
  { scope, secrets }: Step,
  announce: (job: Job) => boolean,
): ToolContext['background'] {
  return (name, work) => {
    someText(name, 'background: name');
    aFunction(work, 'background: work');
    const job = { id: `${callKey}.${randomId().slice(0, 8)}`, name: scrub(name, secrets) };
    scope.jobs.set(job.id, work);
    if (announce(job)) return;
    scope.jobs.delete(job.id);
    throw new Error(`The job "${job.name}" was not started; call ctx.background before the tool returns.`);
  };
}

export async function runJob({ id }: Job, { scope, services, secrets, signal }: Step): Promise<ToolResult> {
  const work = scope.jobs.get(id);
  // The work is taken once, so a revived actor finds none.
  if (!work || !scope.jobs.delete(id)) return errorResult(LOST);
  let result: ToolResult;
  try {
    result = toToolResult(await work(signal));
  } catch (error) {
    result = errorResult(messageOf(error));
  }
  return capped(scrub(result, secrets), services.limits.maxToolResultChars);
}
