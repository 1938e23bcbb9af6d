import { isGranted, isSuspension, type Need, wereShown } from '../domain/pending.js';
import { capped, errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { deniedOutput } from '../guards/guardrails.js';
import { copy, defined, type Fields, isRecord } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { FinishedCall, HookFault, RunMemberOutput, RunToolInput } from '../machines/actor-types.js';
import { argsOf } from '../machines/scope.js';
import type { Tool, ToolContext } from '../tools/define-tool.js';
import { executeTool, noBackground } from '../tools/execute.js';
import { callHook, type HookResult } from './hooks.js';
import { denialOfChange } from './rules.js';
import type { Step, Work } from './services.js';
import { wrapped } from './step.js';
import { memberHookFault } from './team.js';
import { imageOf } from './validate-calls.js';

/** How a host does a call's own work. By default the tool runs here, and can start no job. */
export interface Execution {
  background?: ToolContext['background'];
  execute?: (tool: Tool, args: Fields) => Promise<Work['tool']['output']>;
}

/** One allowed call: `beforeTool`, the tool, `afterTool`. */
export async function runTool(input: RunToolInput, step: Step, execution: Execution = {}): Promise<RunMemberOutput> {
  // Cut after it is scrubbed, or the cut could leave half of a key.
  const result = scrub(await throughHooks(input, step, execution), step.secrets);
  return 'output' in result ? capped(result, step.services.limits.maxToolResultChars) : result;
}

async function throughHooks(input: RunToolInput, step: Step, execution: Execution): Promise<RunMemberOutput> {
  const { scope, secrets, signal, run } = step;
  const { hooks, toolkit, toolTimeoutMs } = step.services;
  const { name, id, turn, callKey, grants = [] } = input;
  const granted = copy(grants.at(-1));
  let ran: Pick<FinishedCall, 'args'> | undefined;
  try {
    const returned = hooks.beforeTool
      ? await callHook('beforeTool', { name, args: argsOf(scope, input.args), id, turn, ...granted }, step)
      : {};
    const suspension = [returned, returned.result].find(isSuspension);
    if (suspension && !isGranted(grants, scrub(suspension.pending, secrets))) return { pending: suspension.pending };
    const before = suspension ? {} : returned;
    if (before.result != null) return { ...toToolResult(before.result), skipped: true };

    const args = before.args ?? argsOf(scope, input.args);
    const { image: changed, hidden } = before.args ? imageOf(before.args, secrets) : {};
    const denial = changed && denialOfChange(input, changed, step);
    if (denial) return { ...errorResult(deniedOutput(denial.reason)), args: changed, skipped: true, denial };
    const wasApproved = grants.some(({ request }) => request.kind === 'approval');
    if (hidden && wasApproved) {
      const why = `The call was not run: a hook put a ${hidden} in its arguments, which cannot be shown to the approver.`;
      return { ...errorResult(why), skipped: true };
    }
    if (changed && wasApproved && !wereShown(grants, changed))
      return { pending: approvalOfChange(name), args: changed };

    ran = defined({ args: changed });
    const tool = toolkit.get(name) as Tool;
    const ctx = { signal, secrets, run, callKey, background: execution.background ?? noBackground, ...granted };
    const result = await wrapped(
      'tool',
      changed ? { ...input, args: changed } : input,
      step,
      () => execution.execute?.(tool, copy(args)) ?? executeTool(tool, copy(args), ctx, toolTimeoutMs),
    );
    if ('paused' in result) return result;
    if (isSuspension(result)) return { pending: result.pending };
    const fault = memberHookFault(tool, result);
    if (!hooks.afterTool || signal.aborted) return defined({ args: changed, fault, ...result });

    const after = await callHook('afterTool', { name, args, id, turn, result: copy(result) }, step);
    return defined({ args: changed, fault, ...replaced(result, after.result) });
  } catch (error) {
    if (!isRecord(error) || !error.hook) throw error;
    // afterTool may be there to redact the result, so one that it has not passed is withheld.
    const output = ran
      ? 'The tool ran, but its result is withheld because the afterTool hook failed.'
      : 'The call was not run, because the beforeTool hook failed.';
    return { ...errorResult(output), ...ran, skipped: !ran, fault: scrubFault(error as unknown as HookFault, secrets) };
  }
}

/** What runs must be what the approver saw. */
function approvalOfChange(toolName: string): Need {
  return { kind: 'approval', prompt: `Allow this call of ${toolName}, whose arguments a hook has changed?` };
}

/** A hook that rewords a failure has not made it a success. One that hides a result hides its images too. */
function replaced(result: ToolResult, by: HookResult | undefined): ToolResult {
  if (by == null) return result;
  return toToolResult(
    typeof by === 'string'
      ? { ...result, output: by, parts: undefined }
      : { ...by, isError: by.isError ?? result.isError },
  );
}
