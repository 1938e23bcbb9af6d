import type { StandardSchemaV1 } from '@standard-schema/spec';
import { asSchema, type FlexibleSchema, type ToolSet } from 'ai';
import { isSuspension } from '../domain/pending.js';
import { anObject } from '../internal/check.js';
import { type Fields, isPlainObject, isRecord, isSameJson, tryParse } from '../internal/json.js';
import { describe, isThenable } from '../internal/text.js';
import { defineTool, type Tool } from '../tools/define-tool.js';
import { isStandard } from '../tools/schema.js';
import { type AssistantMessage, isSystem } from '../transcript/message.js';
import type { Run } from '../transcript/run.js';
import { toPrompt } from './model/prompt.js';
import { asOutput, fromModelOutput } from './tool-output.js';

/** What the tools of AI SDK 6 and 7 have in common. */
interface SdkTool {
  description?: string;
  inputSchema: FlexibleSchema<Fields>;
  contextSchema?: FlexibleSchema<unknown>;
  needsApproval?: boolean | ((input: Fields, options: Fields) => boolean | PromiseLike<boolean>);
  execute(input: Fields, options: Fields): unknown;
  toModelOutput?(options: Fields): unknown;
}

const CALLBACKS = ['onInputStart', 'onInputDelta', 'onInputAvailable'];

/**
 * Makes tools of the AI SDK's. Each is named by its key, and its `needsApproval` pauses the run.
 *
 * @example
 * const toolkit = await createToolkit({ extraTools: fromTools({ weather, refund }) });
 */
export function fromTools(tools: ToolSet): Tool[] {
  if (!isPlainObject(tools) || typeof tools.execute === 'function') {
    throw new TypeError(`fromTools takes tools by name, as in fromTools({ weather }), but got ${describe(tools)}.`);
  }
  return Object.entries(tools).map(([name, tool]) => fromTool(name, checked(name, tool)));
}

function checked(name: string, tool: unknown): SdkTool {
  anObject(tool, `The tool "${name}"`);
  const fields = tool as Fields;
  const callback = CALLBACKS.find((each) => fields[each] !== undefined);
  const fault =
    (fields.type === 'provider' && "is a provider's own, which the loop cannot declare; leave it out") ||
    (typeof fields.execute !== 'function' && 'has no execute; give it one, which may return pending(...)') ||
    (typeof fields.description === 'function' && 'has a function as its description; give it a text') ||
    (callback && `has ${callback}, which the loop would never call; use the beforeTool hook`);
  if (fault) throw new TypeError(`The tool "${name}" ${fault}.`);
  return tool as SdkTool;
}

function fromTool(name: string, tool: SdkTool): Tool {
  const { description = '', needsApproval } = tool;
  return defineTool({
    name,
    description,
    ...schemasOf(name, tool.inputSchema),
    needsApproval:
      typeof needsApproval === 'function'
        ? async (args, run) => needsApproval(args, await optionsOf(tool, idOfCall(name, args, run as Run), run as Run))
        : needsApproval,
    async run(input, { callKey, signal, run }) {
      const options = Object.assign(await optionsOf(tool, callKey, run), { abortSignal: signal });
      const output = await lastOf(await tool.execute(input, options));
      if (isSuspension(output)) return output;
      if (!tool.toModelOutput) return asOutput(output);
      return fromModelOutput(await tool.toModelOutput({ toolCallId: callKey, input, output }));
    },
  });
}

/** A schema with no validator of its own, which the AI SDK would not check, is checked as a JSON Schema. */
function schemasOf(name: string, given: SdkTool['inputSchema']): { inputSchema: Fields; parameters: Fields } {
  const { jsonSchema, validate } = asSchema(given);
  if (isThenable(jsonSchema))
    throw new TypeError(`The tool "${name}" has a promise as its JSON Schema; await it first.`);
  const parameters = jsonSchema as Fields;
  if (!validate) return { inputSchema: parameters, parameters };
  const standard: StandardSchemaV1.Props = {
    version: 1,
    vendor: 'ai-sdk',
    async validate(value) {
      const result = await validate(value);
      return result.success ? { value: result.value } : { issues: [{ message: result.error.message }] };
    },
  };
  return { inputSchema: { '~standard': isStandard(given) ? given['~standard'] : standard }, parameters };
}

async function optionsOf({ contextSchema }: SdkTool, toolCallId: string, run?: Run): Promise<Fields> {
  const result = contextSchema && (await asSchema(contextSchema).validate?.(run?.context));
  if (result && !result.success)
    throw new TypeError(`the context does not fit its contextSchema: ${result.error.message}`);
  const context = result ? result.value : run?.context;
  return {
    toolCallId,
    context,
    experimental_context: context,
    /** As in the AI SDK, they lack the system prompt and the reply that makes the call. */
    get messages() {
      const all = run?.messages ?? [];
      const replyAt = all.findLastIndex(({ role }) => role === 'assistant');
      const before = all.slice(0, replyAt).filter((message) => !isSystem(message));
      return toPrompt(before, [], { version: 'v3' });
    },
  };
}

function idOfCall(name: string, args: Fields, { messages }: Run): string {
  const reply = messages.findLast((message): message is AssistantMessage => message.role === 'assistant');
  const calls = reply?.tool_calls?.filter((call) => call.function.name === name) ?? [];
  return (calls.find((call) => isSameJson(tryParse(call.function.arguments), args)) ?? calls[0])?.id ?? '';
}

/** A tool that streams gives preliminary results, and then its result. */
async function lastOf(returned: unknown): Promise<unknown> {
  if (!isRecord(returned) || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (const value of returned as AsyncIterable<unknown>) last = value;
  return last;
}
