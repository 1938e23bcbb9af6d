import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { JobWork } from '../domain/job.js';
import type { Answer, Approval, PendingRequest } from '../domain/pending.js';
import {
  aBoolean,
  aDuration,
  aFunction,
  anObject,
  anything,
  aString,
  type Check,
  expecting,
  shape,
} from '../internal/check.js';
import type { Fields } from '../internal/json.js';
import type { Run } from '../transcript/run.js';
import { compileArguments } from './compile-arguments.js';
import type { Checked, Schema } from './schema.js';

/** What a tool gets beside its arguments. */
export interface ToolContext {
  /** Names this call, and stays the same across resumes: pass it on as an idempotency key. */
  callKey: string;
  /** Starts work that goes on after the tool has returned. The model is told of its result before the run verifies. */
  background: (name: string, work: JobWork) => void;
  /** The latest answer, once a request of this call has been answered with `ok`. */
  answer?: Answer;
  /** The request that `answer` is to. */
  request?: PendingRequest;
  /** Fires when the run stops or the tool's time is up. */
  signal: AbortSignal;
  /** The run's credentials, to keep them out of child processes. */
  secrets: readonly string[];
  /** The run that makes the call. It is always there, unless a test calls a tool's `run` by hand. */
  run?: Run;
}

/** What `defineTool` takes. `Asks` is what a `needsApproval` function gives; `defineTool` also takes an `Approval`. */
export interface ToolDefinition<
  Args = Fields,
  InputSchema extends Schema = Schema,
  Context = ToolContext,
  Asks = boolean,
> {
  /** Up to 64 letters, digits, `_` and `-`, which is what every provider accepts. */
  name: string;
  description: string;
  /** A JSON Schema, or a Standard Schema such as zod's, which also types `args`. */
  inputSchema?: InputSchema;
  /** The JSON Schema that the model is shown, for an `inputSchema` that cannot write its own. */
  parameters?: Fields;
  /** A call that takes longer gets an error result. It wins over the loop's `toolTimeoutMs`. */
  timeoutMs?: number;
  /** Suspends the run for an approval before the tool runs: always, or as a function of the arguments and the run says. */
  needsApproval?: boolean | ((args: Args, ...run: Run[]) => Asks | Promise<Asks>);
  /** Running it twice does no harm, so a call that a crash interrupted runs again. */
  idempotent?: boolean;
  /** It is meant to be called again and again, as to wait for a build, so `budget.maxRepeats` does not count it. */
  polls?: boolean;
  /**
   * Returns a string, a JSON value, `{ output, isError, metadata? }` or `pending(...)`.
   * A throw becomes an error result.
   */
  run(args: Args, ctx: Context): unknown;
}

/** A definition in every form that `defineTool` takes. */
type ToolConfig<Args, S extends Schema> = ToolDefinition<Args, S, ToolContext & { run: Run }, boolean | Approval>;

/** A tool, ready for a toolkit. If you call its `needsApproval`, take any truthy result as a yes: it may be an `Approval`. */
export interface Tool<Asks = boolean>
  extends Omit<ToolDefinition<Fields, Schema, ToolContext, Asks>, 'inputSchema' | 'parameters'> {
  /** The JSON Schema of its arguments. The model is shown a portable form of it. */
  inputSchema: Fields;
  /** Gives the arguments that the tool will get, repaired if they need it and have one reading, or says what is wrong with them. */
  validate(args: unknown): Promise<Checked>;
}

/** A tool that remembers the type of its arguments, for `guardrailFor` and rules. Any is assignable to any other. */
export interface TypedTool<_Args = Fields> extends Tool {}

export const checkDefinition: Check = shape(
  {
    name: expecting(
      '1 to 64 letters, digits, "_" or "-"',
      (name) => typeof name === 'string' && /^[\w-]{1,64}$/.test(name),
    ),
    description: aString,
    inputSchema: anything,
    parameters: anObject,
    timeoutMs: aDuration,
    needsApproval: expecting(
      'a boolean or a function',
      (value) => typeof value === 'boolean' || typeof value === 'function',
    ),
    idempotent: aBoolean,
    polls: aBoolean,
    run: aFunction,
    validate: aFunction,
  },
  ['name', 'description', 'run'],
);

/**
 * Defines a tool. Its arguments are validated before any guardrail sees them.
 *
 * @example
 * const add = defineTool({
 *   name: 'add',
 *   description: 'Adds two numbers.',
 *   inputSchema: z.object({ a: z.number(), b: z.number() }),
 *   run: ({ a, b }) => a + b,
 * });
 */
export function defineTool<S extends StandardSchemaV1>(
  definition: ToolConfig<StandardSchemaV1.InferOutput<S>, S> & { inputSchema: S },
): TypedTool<StandardSchemaV1.InferOutput<S>>;
// The default is spelt out, since a user's declarations could not name `Fields`.
export function defineTool<Args = Record<string, unknown>>(definition: ToolConfig<Args, Fields>): TypedTool<Args>;
export function defineTool(definition: ToolConfig<Fields, Schema>): Tool<boolean | Approval> {
  checkDefinition(definition, 'tool');
  const { inputSchema = { type: 'object', properties: {} }, parameters, ...rest } = definition;
  const path = `The inputSchema of tool "${definition.name}"`;
  return { ...rest, ...compileArguments(inputSchema, parameters, path) };
}
