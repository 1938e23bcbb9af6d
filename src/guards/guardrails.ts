import { aFunction, expecting } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { type Fields, isRecord } from '../internal/json.js';
import { describe, isThenable } from '../internal/text.js';
import type { TypedTool } from '../tools/define-tool.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Run } from '../transcript/run.js';

/** A tool call, as guardrails and tool hooks see it. */
export interface ToolCall {
  name: string;
  /** The validated arguments. Each guardrail gets its own copy. */
  args: Fields;
  id: string;
  /** The turn whose reply made the call, counted from 0. */
  turn: number;
}

/** `"allow"`, `""`, `null` or nothing permits; any other string denies, and is the reason. */
type Ruling = string | null | undefined | void;

// A guardrail always gets its run. As a rest parameter, it can still be left out by a test that calls the guardrail.
type Judge<Returned> = (call: ToolCall, ...run: Run[]) => Returned;

/**
 * Policy for tool calls, as a function of the call and the run. `"allow"`, `""`, `null` or nothing permits; any other
 * string denies, and is the reason. It fails closed: a throw, a promise or any other value denies too.
 */
export type Guardrail = Judge<Ruling>;

/** Policy for what a person sends. It rules as a guardrail does, and may be async. */
export type InputGuardrail = (prompt: Prompt, run: Run) => Ruling | Promise<Ruling>;

const WAITS: unique symbol = Symbol.for('loopchart.asyncGuardrail');

const aTool = expecting('what defineTool gives', (value) => isRecord(value) && typeof value.name === 'string');

/**
 * A guardrail for the calls of one tool, with that tool's typed arguments.
 *
 * @example
 * guardrailFor(refund, ({ cents }, { context }) => (cents > context.user.limit ? 'over your limit' : 'allow'));
 */
export function guardrailFor<Args, Returned extends Ruling | Promise<Ruling>>(
  tool: TypedTool<Args>,
  judge: (args: NoInfer<Args>, run: Run) => Returned,
): Judge<Returned | undefined> {
  aTool(tool, 'guardrailFor: tool');
  aFunction(judge, 'guardrailFor: guardrail');
  const guardrail: Judge<Returned | undefined> = ({ name, args }, run) =>
    name === tool.name ? judge(args as Args, run) : undefined;
  return Object.defineProperty(guardrail, 'name', { value: judge.name || `${tool.name} guardrail` });
}

/**
 * A guardrail that may wait, as for a database. It keeps its place in the order, and comes before any approval.
 *
 * @example
 * asyncGuardrail(async ({ name }, { context }) => ((await context.db.mayUse(name)) ? 'allow' : 'not for this user'));
 */
export function asyncGuardrail(judge: Judge<Ruling | Promise<Ruling>>): Guardrail {
  aFunction(judge, 'asyncGuardrail: guardrail');
  const guardrail: typeof judge = (call, run) => judge(call, run);
  return Object.defineProperties(guardrail, { name: { value: judge.name }, [WAITS]: { value: true } }) as Guardrail;
}

export function isAsync(guardrail: Guardrail): boolean {
  return WAITS in guardrail;
}

export function labelOf(guardrail: { name: string }, index: number): string {
  return guardrail.name || `guardrail ${index + 1}`;
}

/** The reason why a guardrail denies a call, or undefined if it permits it. */
export function denialBy(guardrail: Guardrail, index: number, call: ToolCall, run: Run): string | undefined {
  const label = labelOf(guardrail, index);
  try {
    const ruling: unknown = guardrail(call, run);
    if (!isThenable(ruling)) return reasonIn(ruling, label);
    // Nobody awaits this promise, so its rejection would go unhandled.
    ruling.then(undefined, () => {});
    return `${label} returned a promise, but guardrails are synchronous; wrap it in asyncGuardrail`;
  } catch (error) {
    return `${label} threw: ${messageOf(error)}`;
  }
}

/** The same for any kind of guardrail, awaiting one that may wait. */
export async function eventualDenialBy(...args: Parameters<typeof denialBy>): Promise<string | undefined> {
  const [guardrail, index, call, run] = args;
  return isAsync(guardrail) ? awaitRuling(() => guardrail(call, run), labelOf(guardrail, index)) : denialBy(...args);
}

/** The reason for a denial that may take time, or undefined for none. */
export async function awaitRuling(rule: () => unknown, label: string): Promise<string | undefined> {
  try {
    return reasonIn(await rule(), label);
  } catch (error) {
    return `${label} threw: ${messageOf(error)}`;
  }
}

function reasonIn(ruling: unknown, label: string): string | undefined {
  if (ruling == null || ruling === '' || ruling === 'allow') return undefined;
  return typeof ruling === 'string'
    ? ruling
    : `${label} returned ${describe(ruling)}, but must return a string or nothing`;
}

export function deniedOutput(reason: string): string {
  return `denied: ${reason}`;
}
