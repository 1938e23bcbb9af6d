import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import { describe, isThenable } from '../internal/text.js';

/** A tool call, as guardrails and tool hooks see it. */
export interface ToolCall {
  name: string;
  /** The validated arguments. Each guardrail gets its own copy. */
  args: Fields;
  id: string;
  /** The turn whose reply made the call, counted from 0. */
  turn: number;
}

/**
 * Policy for tool calls. `"allow"`, `""`, `null` or nothing permits; any other string denies, and is the reason.
 * It fails closed: a throw, a promise or any other value denies too.
 */
export type Guardrail = (call: ToolCall) => string | null | undefined | void;

export function labelOf(guardrail: Guardrail, index: number): string {
  return guardrail.name || `guardrail ${index + 1}`;
}

/** The reason why a guardrail denies a call, or undefined if it permits it. */
export function denialBy(guardrail: Guardrail, index: number, call: ToolCall): string | undefined {
  const label = labelOf(guardrail, index);
  try {
    const verdict: unknown = guardrail(call);
    if (verdict == null || verdict === '' || verdict === 'allow') return undefined;
    if (typeof verdict === 'string') return verdict;
    if (!isThenable(verdict)) return `${label} returned ${describe(verdict)}, but must return a string or nothing`;
    // Nobody awaits this promise, so its rejection would go unhandled.
    verdict.then(undefined, () => {});
    return `${label} returned a promise, but guardrails are synchronous; asynchronous policy belongs in beforeTool`;
  } catch (error) {
    return `${label} threw: ${messageOf(error)}`;
  }
}

export function deniedOutput(reason: string): string {
  return `denied: ${reason}`;
}
