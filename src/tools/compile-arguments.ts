import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Fields } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { nodesOf, readJsonSchema, type SchemaDocument, TYPES } from './read-json-schema.js';
import { readPattern } from './read-pattern.js';
import { repair } from './repair.js';
import { type Checked, compileSchema, isStandard, type Schema, stepsOf, toJsonSchema } from './schema.js';

/** A tool's schema, made ready. */
export interface CompiledArguments {
  inputSchema: Fields;
  validate(this: void, args: unknown): Promise<Checked>;
}

const DATE = String.raw`\d{4}-(?!02-3|(0[469]|11)-31)(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?`;
/** Python's servers publish these formats for times that need no offset. */
const WITHOUT_OFFSET = new Map<unknown, string>([
  ['date-time', `^${DATE}[Tt ]${TIME}$`],
  ['time', `^${TIME}$`],
]);

/** By the schema, which a copy such as `{ ...tool, name }` shares. */
const flaws = new WeakMap<Fields, string[]>();

/** What works less well than it seems to about a tool's `inputSchema`. */
export const flawsOf = (inputSchema: Fields): string[] => flaws.get(inputSchema) ?? [];

export function compileArguments(schema: Schema, parameters: Fields | undefined, path: string): CompiledArguments {
  const found: string[] = [];
  const check = compileSchema(schema, path, (document) => found.push(...loosen(document)));
  const described = parameters ?? toJsonSchema(schema, path);
  const { $schema: _, ...shown } = described ?? {};
  if (shown.type !== undefined && shown.type !== 'object') {
    throw new TypeError(`${path} must describe an object, since models pass arguments by name; wrap it in one.`);
  }
  if (!described) {
    found.push(
      'cannot write itself as JSON Schema, so the model is not told its arguments. ' +
        "Give the tool `parameters`, such as z.toJSONSchema(schema, { io: 'input' }), or use zod 4.2 or later.",
    );
  }
  const inputSchema = { type: 'object', ...shown };
  flaws.set(inputSchema, found);

  let guide: SchemaDocument | undefined;
  async function guideFor(args: unknown): Promise<SchemaDocument> {
    if (!isStandard(schema)) return (guide ??= readJsonSchema(schema));
    return described ? (guide ??= readJsonSchema(inputSchema)) : readJsonSchema(await expectations(schema, args));
  }
  return {
    inputSchema,
    async validate(args) {
      const checked = await check(args);
      if (checked.ok) return checked;
      const repaired = repair(args, await guideFor(args));
      return repaired === args ? checked : check(repaired);
    },
  };
}

/** Lets through what the schema's own server would, and tells of what then goes unchecked. */
function loosen(document: SchemaDocument): string[] {
  const unread: string[] = [];
  for (const node of nodesOf(document)) {
    const pattern = WITHOUT_OFFSET.get(node.format);
    if (pattern) {
      node.allOf = [node.allOf ?? [], { if: { pattern }, else: { format: node.format } }].flat();
      delete node.format;
    }
    if (typeof node.pattern === 'string' && readPattern(node.pattern) === undefined) {
      unread.push(node.pattern);
      delete node.pattern;
    }
    const keys = Object.keys(node.patternProperties ?? {}).filter((key) => readPattern(key) === undefined);
    for (const key of keys) delete (node.patternProperties as Fields)[key];
    if (keys.length > 0) node.additionalProperties = true;
    unread.push(...keys);
  }
  return unread.map((text) => `has the pattern ${describe(text)}, which JavaScript cannot read, so it is not checked.`);
}

/** With no JSON Schema to go by, the issues of zod and Valibot still name the type that each place expects. */
async function expectations(schema: StandardSchemaV1, args: unknown): Promise<Fields> {
  const { issues = [] } = await schema['~standard'].validate(args);
  const allOf = issues.flatMap((issue) => {
    const type = String((issue as { expected?: unknown }).expected).toLowerCase();
    if (!TYPES.includes(type)) return [];
    return stepsOf(issue).reduceRight<Fields>(
      (inner, step) => (typeof step === 'number' ? { items: inner } : { properties: { [step]: inner } }),
      { type },
    );
  });
  return { allOf };
}
