import { type Approval, isSuspension } from '../domain/pending.js';
import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { aBoolean, anObject, type Check, listOf, shape } from '../internal/check.js';
import type { Fields } from '../internal/json.js';
import { randomId } from '../internal/random-id.js';
import type { ToolDeclaration } from '../transcript/message.js';
import { type RunContext, toRun } from '../transcript/run.js';
import { checkDefinition, defineTool, type Tool, type ToolDefinition } from './define-tool.js';
import { executeTool, noBackground, type ToolIndex, validateCall } from './execute.js';
import { portableSchema } from './portable-schema.js';
import { question } from './question.js';
import { todowrite } from './todowrite.js';

/** What `createToolkit` takes. */
export interface ToolkitOptions<Asks = boolean> {
  /** `false` turns every built-in tool off, and `{ tools: { NAME: false } }` turns one off. */
  builtins?: boolean | { tools?: Record<string, boolean> };
  /** Your own tools. */
  extraTools?: readonly Tool<Asks>[];
}

/** The tools that a loop may call. */
export interface Toolkit extends ToolIndex {
  /**
   * Validates the arguments and runs a tool, outside any loop: no guardrail, hook or approval applies.
   * It never rejects.
   */
  execute(name: string, args?: unknown, options?: { signal?: AbortSignal; context?: RunContext }): Promise<ToolResult>;
  /** Releases what the tools hold. */
  close(): Promise<void>;
}

export const BUILTINS: readonly Tool[] = [todowrite, question];

const aBuiltinChoice: Check = (value, path) => {
  if (typeof value !== 'boolean') shape({ tools: anObject })(value, path);
};
const someOptions = shape({ builtins: aBuiltinChoice, extraTools: listOf(checkDefinition) });

/**
 * Gathers the built-in tools and your own.
 *
 * @example
 * const toolkit = await createToolkit({ extraTools: [search] });
 */
export async function createToolkit(options: ToolkitOptions<boolean | Approval> = {}): Promise<Toolkit> {
  someOptions(options, 'createToolkit: options');
  return toolkitOf([...chooseBuiltins(options.builtins ?? true), ...(options.extraTools ?? []).map(compiled)]);
}

export function toolkitOf(tools: readonly Tool[]): Toolkit {
  const byName = new Map<string, Tool>();
  for (const tool of tools) {
    const twin = byName.get(tool.name);
    if (twin) {
      const fix = BUILTINS.includes(twin) ? `, or set builtins: { tools: { ${tool.name}: false } }` : '';
      throw new TypeError(`Two tools are named "${tool.name}"; rename one${fix}.`);
    }
    byName.set(tool.name, tool);
  }

  const toolkit: Toolkit = {
    tools: () => [...byName.values()],
    get: (name) => byName.get(name),
    async execute(name, args = {}, { signal = new AbortController().signal, context } = {}) {
      const checked = await validateCall(toolkit, name, args);
      if (!checked.ok) return errorResult(checked.problem);
      const result = await executeTool(byName.get(name) as Tool, checked.value, {
        signal,
        secrets: [],
        background: noBackground,
        callKey: randomId(),
        run: toRun({ runId: randomId(), context }),
      });
      return isSuspension(result)
        ? errorResult(`${name} needs an answer, which only a loop can wait for: ${result.pending.prompt}`)
        : result;
    },
    close: async () => {},
  };
  return toolkit;
}

export function declare({ name, description, inputSchema }: Tool): ToolDeclaration {
  return { type: 'function', function: { name, description, parameters: portableSchema(inputSchema) } };
}

export function compiled(tool: Tool<boolean | Approval>): Tool {
  return Object.hasOwn(tool, 'validate') ? (tool as Tool) : defineTool(tool as ToolDefinition<Fields, Fields>);
}

function chooseBuiltins(choice: NonNullable<ToolkitOptions['builtins']>): readonly Tool[] {
  if (typeof choice === 'boolean') return choice ? BUILTINS : [];
  const switches = choice.tools ?? {};
  for (const [name, isOn] of Object.entries(switches)) {
    aBoolean(isOn, `builtins.tools.${name}`);
    if (!isOn || BUILTINS.some((tool) => tool.name === name)) continue;
    throw new TypeError(
      `builtins.tools.${name} is not a built-in tool; those are ${BUILTINS.map((tool) => tool.name).join(' and ')}. ` +
        'File and shell tools come from workspaceTools() in loopchart/node: pass them as extraTools.',
    );
  }
  return BUILTINS.filter((tool) => switches[tool.name] !== false);
}
