import type { Hooks } from '../actors/hooks.js';
import { errorResult } from '../domain/tool-result.js';
import { denialBy, deniedOutput, eventualDenialBy, type Guardrail, isAsync } from '../guards/guardrails.js';
import { aFunction, listOf } from '../internal/check.js';
import { copy, isPlainObject } from '../internal/json.js';
import { toRun } from '../transcript/run.js';

/**
 * Guardrails as hooks, for code that has no chart. `beforeTool` answers `denied: REASON` on the first denial, and
 * otherwise defers to the given hook. With no guardrails, it gives the same hooks back.
 *
 * @example
 * const hooks = guardedHooks([noShell], { beforeTool: audit });
 */
export function guardedHooks(guardrails: readonly Guardrail[] | undefined, hooks: Hooks): Hooks;
export function guardedHooks(guardrails: readonly Guardrail[] | undefined, hooks?: Hooks): Hooks | undefined;
export function guardedHooks(guardrails: readonly Guardrail[] | undefined, hooks?: Hooks): Hooks | undefined {
  listOf(aFunction)(guardrails ?? [], 'guardrails');
  if (!guardrails?.length) return hooks;
  // Spreading would lose the methods of a class.
  const kept = (['beforeLLM', 'afterLLM', 'afterTool'] as const).filter((name) => hooks?.[name] !== undefined);
  const isPlain = isPlainObject(hooks);
  return {
    ...Object.fromEntries(kept.map((name) => [name, isPlain ? hooks?.[name] : hooks?.[name]?.bind(hooks)])),
    beforeTool(call) {
      const { run = toRun({ runId: '' }) } = call;
      const judgeFrom = (index: number): ReturnType<NonNullable<Hooks['beforeTool']>> => {
        const guardrail = guardrails[index];
        if (!guardrail) return hooks?.beforeTool?.(call);
        const args = [guardrail, index, { ...call, args: copy(call.args) }, run] as const;
        const next = (reason?: string) =>
          reason === undefined ? judgeFrom(index + 1) : { result: errorResult(deniedOutput(reason)) };
        // The hook is synchronous, unless a guardrail is not.
        return isAsync(guardrail) ? eventualDenialBy(...args).then(next) : next(denialBy(...args));
      };
      return judgeFrom(0);
    },
  };
}
