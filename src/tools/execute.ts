import { isSuspension, type Suspension } from '../domain/pending.js';
import { errorResult, type ToolResult, toToolResult } from '../domain/tool-result.js';
import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import { describe } from '../internal/text.js';
import type { Tool, ToolContext } from './define-tool.js';
import type { Checked } from './schema.js';

/** The part of a toolkit that finds tools. */
export interface ToolIndex {
  /** Every tool, built-ins first. */
  tools(): Tool[];
  get(name: string): Tool | undefined;
}

/** Finds a call's tool and validates its arguments. A problem is worded for the model to act on. */
export async function validateCall(index: ToolIndex, name: string, args: unknown): Promise<Checked<Fields>> {
  const tool = index.get(name);
  if (!tool) {
    const names = index.tools().map((known) => known.name);
    const choice = names.length > 0 ? `The tools are: ${names.join(', ')}.` : 'There are no tools.';
    return { ok: false, problem: `Unknown tool ${describe(name)}. ${choice}` };
  }
  try {
    const checked = (await tool.validate(args)) as Checked<Fields>;
    return checked.ok ? checked : { ok: false, problem: `Invalid arguments for ${name}: ${checked.problem}` };
  } catch (error) {
    return { ok: false, problem: `The arguments for ${name} could not be validated: ${messageOf(error)}` };
  }
}

/** `ctx.background` where no chart in this process could hold the job. */
export function noBackground(): never {
  throw new Error('background jobs work only in a loop that runs its tools in its own process');
}

/** Runs a tool. It resolves however the tool behaves: a throw, a timeout and an abort are error results. */
export function executeTool(
  tool: Tool,
  args: Fields,
  ctx: ToolContext,
  defaultTimeoutMs?: number,
): Promise<ToolResult | Suspension> {
  const timeoutMs = tool.timeoutMs ?? defaultTimeoutMs;
  if (ctx.signal.aborted) return Promise.resolve(errorResult(`${tool.name} was cancelled before it started.`));

  return new Promise((resolve) => {
    const own = timeoutMs === undefined ? undefined : new AbortController();
    const settle = (result: ToolResult | Suspension): void => {
      clearTimeout(timer);
      ctx.signal.removeEventListener('abort', onCancel);
      resolve(result);
    };
    const interrupt = (what: string): void => {
      settle(errorResult(`${tool.name} ${what}. It may have had part of its effect.`));
      own?.abort();
    };
    const onCancel = (): void => interrupt('was cancelled');
    const timer = own && setTimeout(() => interrupt(`timed out after ${timeoutMs} ms`), timeoutMs);
    ctx.signal.addEventListener('abort', onCancel);
    void attempt(tool, args, own ? { ...ctx, signal: own.signal } : ctx).then(settle);
  });
}

async function attempt(tool: Tool, args: Fields, ctx: ToolContext): Promise<ToolResult | Suspension> {
  try {
    const returned = await tool.run(args, ctx);
    return isSuspension(returned) ? returned : toToolResult(returned);
  } catch (error) {
    return errorResult(`${tool.name} failed: ${messageOf(error)}`);
  }
}
