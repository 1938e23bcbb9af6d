import { isSuspension } from '../domain/pending.js';
import { anObject, type Check, expecting, someText } from '../internal/check.js';
import { type Fields, isRecord } from '../internal/json.js';
import type { ToolIndex } from '../tools/execute.js';

/** A call that the scripted model makes, for your schemas, guardrails and approvals to judge. */
export interface SampleCall {
  name: string;
  args?: Fields;
  /** What the scripted tool returns: a string, a JSON value or `{ output, isError, metadata? }`. */
  result?: unknown;
}

export const SAMPLE_FIELDS: Record<string, Check> = {
  name: someText,
  args: anObject,
  result: expecting(
    'a string, a JSON value or { output, isError }',
    (value) => typeof value !== 'function' && !isSuspension(value),
  ),
};

const FORMAT_EXAMPLES = new Map<unknown, string>([
  ['date', '2000-01-01'],
  ['date-time', '2000-01-01T00:00:00Z'],
  ['email', 'sample@example.com'],
  ['ipv4', '192.0.2.1'],
  ['uri', 'https://sample.invalid/'],
  ['uuid', '00000000-0000-4000-8000-000000000000'],
]);

/** The user's samples, or else one call of each tool, with the arguments that its schema requires. */
export function samplesOf(
  { calls, real }: { calls?: readonly SampleCall[]; real?: readonly string[] },
  toolkit: ToolIndex,
): readonly SampleCall[] {
  if (calls) {
    checkToolNames(calls, toolkit, 'calls');
    return calls;
  }
  if (real?.includes('tools'))
    throw new TypeError('Real tools are not run with made-up arguments; pass `calls` beside real: ["tools"].');
  return toolkit.tools().map(({ name, inputSchema }) => {
    const args = exampleOf(inputSchema);
    return isRecord(args) && Object.keys(args).length > 0 ? { name, args } : { name };
  });
}

/** A misspelt call would only ever be refused, and its tool would go untested. */
export function checkToolNames(calls: readonly (SampleCall | string)[], toolkit: ToolIndex, path: string): void {
  const tools = toolkit.tools().map(({ name }) => name);
  for (const [index, call] of calls.entries()) {
    const name = typeof call === 'string' ? call : call.name;
    if (tools.includes(name)) continue;
    const choice = tools.length > 0 ? `the tools are: ${tools.join(', ')}` : 'there are no tools; give a toolkit';
    throw new TypeError(`${path}[${index}] names ${JSON.stringify(name)}, but ${choice}.`);
  }
}

export function exampleOf(schema: unknown): unknown {
  if (!isRecord(schema)) return 'sample';
  const first = (list: unknown): unknown => (Array.isArray(list) ? list[0] : list);
  const given = schema.const ?? first(schema.examples) ?? schema.default ?? first(schema.enum);
  if (given !== undefined) return given;
  const branch = first(schema.anyOf ?? schema.oneOf);
  switch (first(schema.type)) {
    case 'object': {
      const { required = [], properties = {} } = schema as { required?: string[]; properties?: Fields };
      return Object.fromEntries(required.map((name) => [name, exampleOf(properties[name])]));
    }
    case 'array':
      return Array.from({ length: Number(schema.minItems ?? 0) }, () => exampleOf(schema.items));
    case 'integer':
    case 'number': {
      const least = Math.max(1, Number(schema.minimum ?? 1), Number(schema.exclusiveMinimum ?? 0) + 1);
      return Math.min(least, Number(schema.maximum ?? least));
    }
    case 'boolean':
      return false;
    case 'null':
      return null;
    default:
      if (branch) return exampleOf(branch);
      if (FORMAT_EXAMPLES.has(schema.format)) return FORMAT_EXAMPLES.get(schema.format);
      return 'sample'.padEnd(Number(schema.minLength ?? 0), 's').slice(0, Number(schema.maxLength ?? Infinity));
  }
}
