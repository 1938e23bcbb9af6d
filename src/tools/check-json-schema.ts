import { schemaArrayKeyword, schemaKeyword, schemaMapKeyword } from '@cfworker/json-schema';
import { type Fields, isRecord } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { nodesOf, type SchemaDocument, TYPES, typeNamed } from './read-json-schema.js';

/** The keywords that hold one schema or a list of them, and those that hold schemas by name. */
const NESTING = Object.keys({ ...schemaKeyword, ...schemaArrayKeyword });
const MAPS = Object.keys(schemaMapKeyword);
const OTHERS = /^(type|enum|const|required|pattern|format|\$ref|(min|max|exclusive|dependen|unevaluated)\w+)$/;
const NOTES = /^(title|description|default|examples|\$schema|\$id|\$comment)$/;

/** JSON Schema ignores what it does not know, so the likely mistakes would let every value through. */
export function checkJsonSchema(schema: Fields, path: string): void {
  const keys = Object.keys(schema).filter((key) => !NOTES.test(key));
  if (keys.length > 0 && !keys.some((key) => [...NESTING, ...MAPS].includes(key) || OTHERS.test(key))) {
    throw new TypeError(
      `${path} has no JSON Schema keyword; wrap its fields in z.object(...) or { type: 'object', properties }.`,
    );
  }
  checkNode(schema, path);
}

export function checkReferences(document: SchemaDocument, path: string): void {
  for (const { $ref } of nodesOf(document)) {
    if (typeof $ref !== 'string' || $ref in document.lookup) continue;
    throw new TypeError(`${path} refers to ${describe($ref.replace(/^.*#/, '#'))}, which it does not define.`);
  }
}

function checkNode(node: unknown, path: string): void {
  if (Array.isArray(node)) for (const [index, item] of node.entries()) checkNode(item, `${path}[${index}]`);
  if (typeof node !== 'function' && !isRecord(node)) return;
  if (isStandard(node) || isStandard((node as Fields).type)) {
    throw new TypeError(`${path} mixes a Standard Schema into a JSON Schema; write all of it as one or the other.`);
  }
  const fields = node as Fields;
  const unknown = [fields.type ?? []].flat().find((type) => ![...TYPES, 'any'].includes(typeNamed(type)));
  if (unknown !== undefined)
    throw new TypeError(`${path}.type is ${describe(unknown)}; use one of: ${TYPES.join(', ')}.`);
  for (const key of NESTING) checkNode(fields[key], `${path}.${key}`);
  for (const key of MAPS) {
    for (const [name, child] of Object.entries(fields[key] ?? {})) checkNode(child, `${path}.${key}.${name}`);
  }
}

function isStandard(value: unknown): boolean {
  return (value as Fields | undefined)?.['~standard'] !== undefined;
}
