import { isGranted, isSuspension, type Suspension } from '../domain/pending.js';
import { capped, errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { unpackArgs } from '../domain/validated-args.js';
import { copy, defined, type Fields, isRecord, toJson } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { HookFault, PausedMember, RunMemberOutput, RunToolInput } from '../machines/actor-types.js';
import type { Tool, ToolContext } from '../tools/define-tool.js';
import { noBackground } from '../tools/execute.js';
import { callHook, type HookResult } from './hooks.js';
import type { Workbench } from './workbench.js';

/** Does a call's own work, between its hooks. */
export type Execute = (
  tool: Tool,
  args: Fields,
  ctx: ToolContext,
) => Promise<ToolResult | Suspension | { paused: PausedMember }>;

/** One allowed call: `beforeTool`, the tool, `afterTool`. */
export async function runTool(
  bench: Workbench,
  input: RunToolInput,
  signal: AbortSignal,
  execute: Execute,
): Promise<RunMemberOutput> {
  if (bench.untilOuterSaved) await bench.untilOuterSaved().then(() => signal.throwIfAborted());
  // Cut after it is scrubbed, or the cut could leave half of a key.
  const result = scrub(await throughHooks(bench, input, signal, execute), bench.secrets);
  return 'output' in result ? capped(result, bench.limits.maxToolResultChars) : result;
}

async function throughHooks(
  bench: Workbench,
  input: RunToolInput,
  signal: AbortSignal,
  execute: Execute,
): Promise<RunMemberOutput> {
  const { hooks, toolkit, secrets } = bench;
  const { name, id, turn, callKey, grants } = input;
  const granted = copy(grants?.at(-1));
  let hasRun = false;
  try {
    const returned = await callHook('beforeTool', () =>
      hooks.beforeTool?.({ name, args: unpackArgs(input.args), id, turn, ...granted }),
    );
    const suspension = [returned, returned.result].find(isSuspension);
    if (suspension && !isGranted(grants, scrub(suspension.pending, secrets))) return { pending: suspension.pending };
    const before = suspension ? {} : returned;
    if (before.result != null) return { ...toToolResult(before.result), skipped: true };

    const args = before.args ?? unpackArgs(input.args);
    const changed = before.args && toJson(before.args);
    hasRun = true;
    const result = await execute(toolkit.get(name) as Tool, copy(args), {
      signal,
      secrets,
      callKey,
      background: noBackground,
      ...granted,
    });
    if ('paused' in result) return result;
    if (isSuspension(result)) return { pending: result.pending };
    if (!hooks.afterTool || signal.aborted) return defined({ args: changed, ...result });

    const after = await callHook('afterTool', () => hooks.afterTool?.({ name, args, id, turn, result: copy(result) }));
    return defined({ args: changed, ...replaced(result, after.result) });
  } catch (error) {
    if (!isRecord(error) || !error.hook) throw error;
    // afterTool may be there to redact the result, so one that it has not passed is withheld.
    const output = hasRun
      ? 'The tool ran, but its result is withheld because the afterTool hook failed.'
      : 'The call was not run, because the beforeTool hook failed.';
    return { ...errorResult(output), skipped: !hasRun, fault: scrubFault(error as unknown as HookFault, secrets) };
  }
}

/** A hook that rewords a failure has not made it a success. */
function replaced(result: ToolResult, by: HookResult | undefined): ToolResult {
  if (by == null) return result;
  return toToolResult(
    typeof by === 'string' ? { ...result, output: by } : { ...by, isError: by.isError ?? result.isError },
  );
}
