import { schemaArrayKeyword, schemaKeyword } from '@cfworker/json-schema';
import { type Fields, isRecord } from '../internal/json.js';
import { memoized } from '../internal/memoized.js';
import { propertiesOf, requiredOf } from './alternatives.js';
import { portableRoot, unionOf } from './portable-root.js';
import { readJsonSchema, type SchemaDocument } from './read-json-schema.js';
import { readPattern } from './read-pattern.js';

const MAP = /^(properties|patternProperties|dependentSchemas|dependencies)$/;
/** These serve references, which are rewritten. */
const ADDRESSING = /^(\$?id|\$schema|\$anchor|\$defs|definitions|discriminator)$/;
/** Not every server follows a reference, so its target is written in its place, up to this much for a tool. */
const MAX_INLINED_CHARS = 8000;
/** llama.cpp writes a grammar rule for each repetition, and refuses a request that needs 2,000. */
const MAX_REPEATS = 500;
/** llama.cpp wants both anchors and knows few escapes, and OpenAI refuses lookaround and Unicode properties. */
const PLAIN_PATTERN = /^\^(?!.*(\(\?|[*+?}]\?|\{[\d,]*\d{3}))(\\\.|\[\^|[^\\^$])*\$$/;

/**
 * A tool's schema in a form that providers take, since one schema that a server refuses fails every request.
 * A rule that cannot stay as a keyword is told in the description. Calls are still validated against the original.
 */
export function portableSchema(schema: Fields = {}): Fields {
  return converted(schema);
}

const converted = memoized((schema: Fields) => convert(readJsonSchema(schema)));

function convert(document: SchemaDocument): Fields {
  const names = new Map<unknown, string>();
  let inlinedChars = 0;

  function visit(node: unknown, within: unknown[]): unknown {
    if (!isRecord(node)) return node === true ? {} : node;
    const { $ref, ...own } = node;
    const plain = plainKeywords(mapChildren(own, (child) => visit(child, within)));
    if (typeof $ref !== 'string') return plain;
    const target = document.lookup[$ref] ?? true;
    if (!within.includes(target) && (inlinedChars += JSON.stringify(target).length) <= MAX_INLINED_CHARS) {
      return { ...(visit(target, [...within, target]) as Fields), ...plain };
    }
    if (!names.has(target)) names.set(target, `${/\w*$/.exec($ref)?.[0]}_${names.size + 1}`);
    return { $ref: `#/$defs/${names.get(target)}`, ...plain };
  }

  const root = visit(portableRoot(document), [document.root]) as Fields;
  const $defs: Fields = {};
  // A Map's iterator visits what is added on the way.
  for (const [target, name] of names) $defs[name] = visit(target, [...names.keys()]);
  return names.size > 0 ? { ...root, $defs } : root;
}

function mapChildren(node: Fields, change: (child: unknown) => unknown): Fields {
  const mapped = (key: string, value: unknown): unknown => {
    if (Object.hasOwn(schemaKeyword, key))
      return key === 'additionalProperties' && value === true ? value : change(value);
    if (Object.hasOwn(schemaArrayKeyword, key) && Array.isArray(value)) return value.map(change);
    if (!MAP.test(key) || !isRecord(value)) return value;
    const allowed = Object.entries(value).filter(([, child]) => child !== false);
    return Object.fromEntries(allowed.map(([name, child]) => [name, change(child)]));
  };
  const kept = Object.entries(node).filter(([key]) => !ADDRESSING.test(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, mapped(key, value)]));
}

const isPlain = (pattern: string): boolean => PLAIN_PATTERN.test(pattern) && readPattern(pattern) === pattern;

/** Rewrites, in place, the keywords of one schema that some server refuses. */
function plainKeywords(node: Fields): Fields {
  const notes: string[] = [];
  if (typeof node.pattern === 'string' && !isPlain(node.pattern)) {
    // zod writes a long pattern beside each format, which says the same.
    if (!node.format || node.pattern.length < 80) notes.push(`Must match the pattern ${node.pattern}`);
    delete node.pattern;
  }
  if (isRecord(node.patternProperties) && !Object.keys(node.patternProperties).every(isPlain)) {
    notes.push(`Keys match the pattern ${Object.keys(node.patternProperties).join(' or ')}`);
    node.additionalProperties = unionOf(
      [...Object.values(node.patternProperties), node.additionalProperties].filter(isRecord),
    );
    delete node.patternProperties;
  }
  for (const bound of ['minLength', 'maxLength', 'minItems', 'maxItems']) {
    if (!(Number(node[bound]) > MAX_REPEATS)) continue;
    notes.push(`${bound}: ${Number(node[bound])}`);
    delete node[bound];
  }
  // Gemini takes only strings in an enum, and no empty one.
  if (Array.isArray(node.enum) && !node.enum.every((value) => typeof value === 'string' && value)) {
    notes.push(`One of ${JSON.stringify(node.enum)}`);
    delete node.enum;
  }
  if (node.items === false) node.maxItems ??= Array.isArray(node.prefixItems) ? node.prefixItems.length : 0;
  // OpenAI refuses an array without `items`, and Gemini `properties` with no type or without a required name.
  if ([node.type].flat().includes('array')) node.items ||= {};
  if (node.properties) {
    node.type ??= 'object';
    const missing = requiredOf(node).filter((name) => !Object.hasOwn(propertiesOf(node), name));
    node.properties = { ...propertiesOf(node), ...Object.fromEntries(missing.map((name) => [name, {}])) };
  }
  if ('examples' in node && !Array.isArray(node.examples)) node.examples = [node.examples];
  if (notes.length > 0) node.description = [node.description, ...notes].filter(Boolean).join('\n');
  return node;
}
