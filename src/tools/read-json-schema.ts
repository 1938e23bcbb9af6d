import { dereference } from '@cfworker/json-schema';
import { type Fields, isRecord, stringify } from '../internal/json.js';

/** A private copy of a JSON Schema, in the words of draft 2020-12. */
export interface SchemaDocument {
  root: Fields;
  /** Every subschema by its address, which is what each `$ref` of the copy holds. */
  lookup: Record<string, Fields | boolean>;
}

export const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** What servers in other languages call the types. */
const ALIASES = new Map(
  Object.entries({ dict: 'object', list: 'array', str: 'string', float: 'number', int: 'integer', bool: 'boolean' }),
);
const BOUND = /^((min|max)(imum|Length|Items|Properties)|multipleOf)$/;

export function typeNamed(name: unknown): string {
  const lower = String(name).toLowerCase();
  return ALIASES.get(lower) ?? lower;
}

/** Reads older drafts and OpenAPI's dialect too. References are resolved first, so they survive the rewording. */
export function readJsonSchema(schema: Fields): SchemaDocument {
  // A generator repeats an `$id` wherever it uses that schema again, which the resolver refuses.
  const ids = new Set<string>();
  const root = JSON.parse(stringify(schema) as string, (key, value: unknown) => {
    if (key !== '$id' || typeof value !== 'string') return value;
    return ids.has(value) ? undefined : ids.add(value) && value;
  }) as Fields;
  const document = { root, lookup: dereference(root) as SchemaDocument['lookup'] };
  for (const node of nodesOf(document)) {
    if (node.$ref) node.$ref = node.__absolute_ref__;
    for (const mend of [mendValues, mendRequired, mendBounds, mendTuple]) mend(node);
  }
  for (const node of nodesOf(document)) mendNullable(node, document);
  return document;
}

/** Each subschema once, parents first. */
export function nodesOf({ lookup }: SchemaDocument): Fields[] {
  const nodes = [...new Set(Object.values(lookup))].filter(isRecord);
  // The resolver takes this map for a schema, though its keys are the names of properties.
  const maps = new Set(nodes.map((node) => node.dependencies));
  return nodes.filter((node) => !maps.has(node));
}

function mendValues(node: Fields): void {
  for (const [key, value] of Object.entries(node)) {
    // Go and Java write an unset field as null.
    if (value === null && key !== 'const' && key !== 'default') delete node[key];
    else if (BOUND.test(key) && typeof value === 'string') node[key] = Number(value);
  }
  // PHP writes an empty map as a list.
  if (Array.isArray(node.properties)) node.properties = {};
  if (typeof node.type !== 'string' && !Array.isArray(node.type)) return;
  const types = [node.type].flat().map(typeNamed);
  if (types.includes('any')) delete node.type;
  else node.type = Array.isArray(node.type) ? types : types[0];
}

/** Draft 3 marks a property itself as required. */
function mendRequired(node: Fields): void {
  const marked = Object.entries(node.properties ?? {}).filter(
    ([, child]) => isRecord(child) && child.required === true,
  );
  const listed: unknown[] | undefined = Array.isArray(node.required) ? node.required : undefined;
  if (listed || marked.length > 0) node.required = [...new Set([...(listed ?? []), ...marked.map(([name]) => name)])];
  else delete node.required;
}

/** In draft 4 an exclusive bound is a flag on the inclusive one. */
function mendBounds(node: Fields): void {
  for (const [bound, flag] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if (typeof node[flag] !== 'boolean') continue;
    if (node[flag] && bound in node) move(node, bound, flag);
    else delete node[flag];
  }
}

function mendTuple(node: Fields): void {
  if (!Array.isArray(node.items)) return;
  move(node, 'items', 'prefixItems');
  if ('additionalItems' in node) move(node, 'additionalItems', 'items');
}

function mendNullable(node: Fields, { root, lookup }: SchemaDocument): void {
  const isNullable = node.nullable === true && node !== root;
  delete node.nullable;
  if (!isNullable) return;
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const'].some((key) => key in node)) {
    const { description: _, ...inner } = node;
    for (const key of Object.keys(inner)) delete node[key];
    node.anyOf = [inner, { type: 'null' }];
    lookup[`${String(node.__absolute_uri__)}/nullable`] = inner;
    return;
  }
  if (node.type) node.type = [...new Set([node.type, 'null'].flat())];
  if (Array.isArray(node.enum)) node.enum = [...new Set<unknown>(node.enum).add(null)];
}

function move(node: Fields, from: string, to: string): void {
  node[to] = node[from];
  delete node[from];
}
