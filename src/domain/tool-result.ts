import { aBoolean, anObject, aString, type Check, exactly, optional } from '../internal/check.js';
import { defined, type Fields, isPlainObject, isRecord, stringify, toJson } from '../internal/json.js';
import type { PromptPart } from '../transcript/prompt.js';

/** What a tool call came to. The model reads `output`; `metadata` is for verifiers and the host. */
export interface ToolResult {
  /** The text that the model reads. */
  output: string;
  isError: boolean;
  /** Data for your own code and your verifier. The model does not see it. */
  metadata?: Fields;
  /** Images and files for the model, in the form of a prompt's parts. The log keeps them with the tool's message. */
  parts?: readonly PromptPart[];
}

export const aResult: Check = exactly({ output: aString, isError: aBoolean, metadata: optional(anObject) });

/** How a call that had started came to have no result, in the words that the model is told. */
export const INTERRUPTIONS = ['by a crash', 'when the run stopped'] as const;
export type Interruption = (typeof INTERRUPTIONS)[number];

/** What a resumed run gives such a call. */
export function interruptedOutput(how: Interruption): string {
  const advice = 'it may or may not have happened. Check before you repeat it.';
  return `The call was interrupted ${how}, so its effect is unknown: ${advice}`;
}

export const INTERRUPTED: string = interruptedOutput('by a crash');

export function isInterruptedOutput(output: unknown): boolean {
  const [first] = String(output).split('\n', 1);
  return INTERRUPTIONS.some((how) => first === interruptedOutput(how));
}

export const OVERTAKEN = 'The call was not run, because the user sent a new message first. Read it before you go on.';

/** Begins the line of a result that gives a person's arguments. */
export const EDITED = '\nA person changed the arguments of this call to: ';

export function errorResult(output: string): ToolResult {
  return { output, isError: true };
}

export function capped<Result extends ToolResult>(result: Result, maxChars: number): Result {
  const { output } = result;
  if (output.length <= maxChars) return result;
  // A slice keeps its whole source alive, which a round trip through JSON does not.
  const kept = toJson(output.slice(0, maxChars).toWellFormed());
  const surplus = output.length - maxChars;
  const note = `[The result was cut here: ${surplus} more characters are past limits.maxToolResultChars.]`;
  return { ...result, output: `${kept}\n${note}` };
}

/** Reads whatever a tool or a hook returned as a result. */
export function toToolResult(returned: unknown): ToolResult {
  if (returned instanceof Error) return errorResult(returned.message);
  try {
    if (!isResultShaped(returned)) return { output: asText(returned), isError: false };
    const metadata = isRecord(returned.metadata) ? toJson(returned.metadata) : undefined;
    const parts = areParts(returned.parts) ? toJson(returned.parts) : undefined;
    return defined({ output: asText(returned.output), isError: returned.isError === true, metadata, parts });
  } catch {
    return errorResult('The tool ran, but its result could not be written as JSON.');
  }
}

// `{ output, exitCode }` is a tool's own data, and reading it as a result would lose the other fields.
function isResultShaped(value: unknown): value is Fields {
  if (!isPlainObject(value) || !('output' in value)) return false;
  return (
    typeof value.isError === 'boolean' ||
    Object.keys(value).every(
      (key) => RESULT_KEYS.includes(key) || (key === 'parts' && (areParts(value.parts) || isNothing(value.parts))),
    )
  );
}

// A tool's own data may have a field of this name too, such as the parts of an order.
function areParts(value: unknown): value is PromptPart[] {
  const isPart = (part: unknown): boolean => isRecord(part) && PART_TYPES.includes(part.type);
  return Array.isArray(value) && value.length > 0 && value.every(isPart);
}

function isNothing(parts: unknown): boolean {
  return parts === undefined || (Array.isArray(parts) && parts.length === 0);
}

const PART_TYPES: unknown[] = ['text', 'image', 'file', 'audio'];
const RESULT_KEYS = ['output', 'isError', 'metadata'];

function asText(value: unknown): string {
  return typeof value === 'string' ? value : (stringify(value) ?? '');
}
