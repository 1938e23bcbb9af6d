import { type Grant, isSuspension, type Suspension } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { ToolCall } from '../guards/guardrails.js';
import { aFunction, anObject, type Check, exactly, listOf, oneOf, shape, someText } from '../internal/check.js';
import { toFault } from '../internal/fault.js';
import { type Fields, isRecord } from '../internal/json.js';
import { scrubFault } from '../internal/secrets.js';
import { describe } from '../internal/text.js';
import type { CallModelInput, HookFault } from '../machines/actor-types.js';
import { readHistory } from '../transcript/history.js';
import type { Message, ToolChoice, ToolDeclaration } from '../transcript/message.js';
import type { ModelReply } from '../transcript/reply.js';
import type { Run } from '../transcript/run.js';
import type { Step } from './services.js';

type Returns<T> = T | null | undefined | void | Promise<T | null | undefined | void>;
export type HookResult = string | (Partial<ToolResult> & { output: string });

/**
 * The host's own code around each model call and tool call. One that throws ends the run in `error`.
 * Each event has the `run`, unless a test calls the hook by hand. `Hooks<WithRun>` rules that out.
 */
export interface Hooks<With = { run?: Run }> {
  /** May change the messages, the tools, the model or the tool choice of this one model call. The log stays as it is. */
  beforeLLM?(
    event: Pick<CallModelInput, 'messages' | 'tools' | 'model' | 'turn' | 'purpose'> & With,
  ): Returns<{ messages?: Message[]; tools?: ToolDeclaration[]; model?: string; toolChoice?: ToolChoice }>;
  /** Observes each reply. */
  afterLLM?(event: { response: ModelReply; model: string; turn: number; purpose?: 'summary' } & With): unknown;
  /**
   * Runs only if every guardrail allowed the call. May answer for the tool, change its arguments, or return
   * `pending(...)`.
   */
  beforeTool?(
    event: ToolCall & Partial<Grant> & With,
  ): Returns<{ result?: HookResult | Suspension; args?: Fields } & Partial<Suspension>>;
  /** May replace the result of a tool that ran. */
  afterTool?(event: ToolCall & { result: ToolResult } & With): Returns<{ result?: HookResult }>;
}

/** What a loop adds to the event of each hook. */
export type WithRun = { run: Run };

/** Hooks as a loop calls them. */
export type RunHooks = Hooks<WithRun>;

const aToolChoice: Check = (value, path) =>
  (isRecord(value) ? exactly({ name: someText }) : oneOf(['auto', 'none', 'required']))(value, path);

export const someHooks: Check = shape({
  beforeLLM: aFunction,
  afterLLM: aFunction,
  beforeTool: aFunction,
  afterTool: aFunction,
});

// A hook may return an event that it has spread, so further fields are let through.
const RETURNS: Partial<Record<keyof Hooks, Record<string, Check>>> = {
  beforeLLM: { tools: listOf(anObject), model: someText, toolChoice: aToolChoice },
  beforeTool: { args: anObject },
};

type Hook<Name extends keyof Hooks> = Required<Hooks<unknown>>[Name];
type Changes<Name extends keyof Hooks> = Partial<Extract<Awaited<ReturnType<Hook<Name>>>, object>>;

/** Calls a hook and checks what it returns. A failure is thrown as a `HookFault`. */
export async function callHook<Name extends keyof Hooks>(
  hook: Name,
  event: Parameters<Hook<Name>>[0],
  { services, secrets, run }: Step,
): Promise<Changes<Name>> {
  // Hooks often log their event whole, so the run, with its `context`, is a field that is not listed.
  Object.defineProperty(event, 'run', { value: run });
  try {
    const returned: unknown = await services.hooks[hook]?.(event as never);
    if (hook.endsWith('Tool') && isMistaken(returned)) {
      throw new TypeError(
        `it returned ${describe(scrubFault(returned, secrets))}; ` +
          'to deny a call or change its result, return { result: { output, isError } }.',
      );
    }
    if (typeof returned !== 'object' || returned === null) return {};
    if ('pending' in returned && !isSuspension(returned)) {
      throw new TypeError('it returned a copy of pending(...), which cannot suspend; return the value itself.');
    }
    for (const [field, check] of Object.entries<Check>(RETURNS[hook] ?? {})) {
      const value = (returned as Fields)[field];
      if (value !== undefined) check(value, field);
    }
    const { messages } = returned as Fields;
    if (hook !== 'beforeLLM' || messages === undefined) return returned;
    // A copy, since providers remember a message by its identity, and a hook may return it again with new content.
    return { ...returned, messages: readHistory(messages, 'messages') } as object;
  } catch (error) {
    throw { ...toFault(error), hook } satisfies HookFault;
  }
}

/** Each of these is meant to deny a call or hide its result, so ignoring it would fail open. */
function isMistaken(returned: unknown): boolean {
  if (typeof returned === 'string') return returned !== '' && returned !== 'allow';
  return returned === false || returned instanceof Error || (isRecord(returned) && 'output' in returned);
}
