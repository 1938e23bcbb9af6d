import { type OutputUnit, validate } from '@cfworker/json-schema';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { messageOf } from '../internal/fault.js';
import { type Fields, isPlainObject, isRecord, toJson } from '../internal/json.js';
import { describe, excerpt } from '../internal/text.js';
import { checkJsonSchema, checkReferences } from './check-json-schema.js';
import { nodesOf, readJsonSchema, type SchemaDocument } from './read-json-schema.js';
import { readPattern } from './read-pattern.js';

/** A JSON Schema, or a Standard Schema such as zod's. */
export type Schema = Fields | StandardSchemaV1;

/** The value as the schema made it, or what is wrong with it. */
export type Checked<T = unknown> = { ok: true; value: T } | { ok: false; problem: string };

const MAX_ISSUES = 8;

/** `adjust` may change the validator's own copy of a JSON Schema. */
export function compileSchema(
  schema: Schema,
  path: string,
  adjust?: (document: SchemaDocument) => unknown,
): (value: unknown) => Promise<Checked> {
  if (isStandard(schema)) return (value) => validateStandard(schema, value);
  if (!isPlainObject(schema)) {
    throw new TypeError(`${path} must be a JSON Schema or a Standard Schema, but it is ${describe(schema)}.`);
  }
  checkJsonSchema(schema, path);
  const document = readJsonSchema(schema);
  checkReferences(document, path);
  adjust?.(document);
  for (const node of nodesOf(document)) translatePatterns(node);
  // Before 2019, the keywords beside a `$ref` do not count.
  const draft = /draft-0[467]/.test(String(schema.$schema)) ? '7' : '2020-12';
  return async (value) => {
    const { valid, errors } = validate(withoutPrototypes(value), document.root, draft, document.lookup, false);
    return valid ? { ok: true, value } : refusal(specific(errors).map(wordJsonIssue));
  };
}

/** The JSON Schema that describes a schema's input, or undefined if its library cannot write one. */
export function toJsonSchema(schema: Schema, path: string): Fields | undefined {
  if (!isStandard(schema)) return toJson(schema);
  const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>;
  try {
    return jsonSchema && toJson(jsonSchema.input({ target: 'draft-2020-12' }));
  } catch (error) {
    throw new TypeError(`${path} has no JSON Schema form (${messageOf(error)}); describe it in \`parameters\`.`);
  }
}

export function isStandard(schema: unknown): schema is StandardSchemaV1 {
  return typeof (schema as Partial<StandardSchemaV1> | null)?.['~standard']?.validate === 'function';
}

async function validateStandard(schema: StandardSchemaV1, value: unknown): Promise<Checked> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return { ok: true, value: result.value };
  return refusal(
    result.issues.map((issue) => {
      const place = stepsOf(issue).map(String).join('.');
      return place ? `${place}: ${issue.message}` : issue.message;
    }),
  );
}

export function stepsOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return path.map((step) => (typeof step === 'object' ? step.key : step));
}

function refusal(issues: string[]): Checked {
  const shown = issues.slice(0, MAX_ISSUES).map((issue) => excerpt(issue, 500));
  const more = issues.length > shown.length ? ` (and ${issues.length - shown.length} more)` : '';
  return { ok: false, problem: shown.join('; ') + more };
}

function translatePatterns(node: Fields): void {
  const translated = (pattern: string): string => readPattern(pattern) ?? pattern;
  if (typeof node.pattern === 'string') node.pattern = translated(node.pattern);
  if (!isRecord(node.patternProperties)) return;
  const entries = Object.entries(node.patternProperties);
  node.patternProperties = Object.fromEntries(entries.map(([pattern, child]) => [translated(pattern), child]));
}

// The validator looks keys up with `in`, so it would find "constructor" or "toString" in every object.
function withoutPrototypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutPrototypes);
  if (!isPlainObject(value)) return value;
  const bare: Fields = Object.create(null);
  for (const key of Object.keys(value)) bare[key] = withoutPrototypes(value[key]);
  return bare;
}

const ENCLOSING = new Set(['properties', 'items', 'prefixItems', 'additionalProperties', '$ref', 'allOf', 'if']);

// The validator also reports each enclosing schema, and calls a known property that is wrong an additional one.
function specific(errors: OutputUnit[]): OutputUnit[] {
  const inner = errors.filter(({ keyword }) => !ENCLOSING.has(keyword));
  const wrong = inner.filter(({ keyword }) => keyword !== 'false').slice(0, MAX_ISSUES);
  const isExplained = ({ instanceLocation }: OutputUnit): boolean =>
    wrong.some((other) => `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`));
  return inner.filter((error) => error.keyword !== 'false' || !isExplained(error));
}

function wordJsonIssue({ instanceLocation, keyword, error }: OutputUnit): string {
  const place = decodeURI(instanceLocation).split('/').slice(1).join('.');
  const message = keyword === 'false' ? 'This property is not allowed' : error.replace(/\.$/, '');
  return place ? `${place}: ${message}` : message;
}
