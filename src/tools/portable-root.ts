import { defined, type Fields, isRecord } from '../internal/json.js';
import {
  alternativesOf,
  listedValues,
  propertiesOf,
  propertyNames,
  requiredOf,
  schemasOfProperty,
} from './alternatives.js';
import type { SchemaDocument } from './read-json-schema.js';

/** The root as one plain object, since OpenAI and Anthropic refuse any other. A union's members are told in words. */
export function portableRoot(document: SchemaDocument): Fields {
  const forms = alternativesOf(document.root, document).filter(({ type = 'object' }) =>
    [type].flat().includes('object'),
  );
  const [first = {}] = forms;
  const { enum: _enum, const: _const, not: _not, ...root } = forms.length > 1 ? merged(forms, document.root) : first;
  return {
    ...root,
    type: 'object',
    // OpenAI wants `properties`, and a server that builds a grammar would take an empty one to allow nothing.
    ...(!root.properties && { properties: {}, additionalProperties: root.additionalProperties ?? true }),
  };
}

/** A schema that takes what any of these takes. */
export function unionOf(schemas: unknown[]): unknown {
  const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
  if (distinct.length === 1) return distinct[0];
  const tags = distinct.flatMap(
    (schema) => (isRecord(schema) && !schema.description && listedValues(schema)) || [null],
  );
  return tags.every((tag) => typeof tag === 'string')
    ? { type: 'string', enum: [...new Set(tags)] }
    : { anyOf: distinct };
}

function merged(forms: Fields[], { description }: Fields): Fields {
  const names = propertyNames(forms);
  const required = requiredOf(forms[0] as Fields).filter((name) =>
    forms.every((form) => requiredOf(form).includes(name)),
  );
  const choice = `Give one of these sets of arguments, where ? marks an optional one: ${forms.map(inWords).join(' or ')}.`;
  return defined({
    description: [description, choice].filter(Boolean).join(' '),
    properties: Object.fromEntries(names.map((name) => [name, unionOf(schemasOfProperty(forms, name))])),
    required: required.length > 0 ? required : undefined,
    additionalProperties: forms.every((form) => form.additionalProperties === false) ? false : undefined,
  });
}

function inWords(form: Fields): string {
  const properties = propertiesOf(form);
  const required = requiredOf(form);
  const words = [...new Set([...Object.keys(properties), ...required])].map((name) => {
    const values = listedValues(properties[name]);
    return `${name}${required.includes(name) ? '' : '?'}${values?.length === 1 ? `: ${JSON.stringify(values[0])}` : ''}`;
  });
  return `{ ${words.join(', ')} }`;
}
