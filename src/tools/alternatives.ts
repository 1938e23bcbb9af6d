import { type Fields, fieldsOf, isRecord } from '../internal/json.js';
import type { SchemaDocument } from './read-json-schema.js';

/** Unions side by side multiply. Past this, a further one is left out, which only loosens the result. */
const MAX_ALTERNATIVES = 256;

/** The forms that a value may take, each with no reference, union or intersection at its top. */
export function alternativesOf(node: unknown, document: SchemaDocument, within: unknown[] = []): Fields[] {
  if (node === false || within.includes(node)) return [];
  if (!isRecord(node)) return [{}];
  const { $ref, allOf, anyOf, oneOf, ...own } = node;
  const expand = (child: unknown): Fields[] => alternativesOf(child, document, [...within, node]);
  const factors = [
    ...(typeof $ref === 'string' ? [expand(document.lookup[$ref])] : []),
    ...(Array.isArray(allOf) ? allOf.map(expand) : []),
    ...[anyOf, oneOf].filter(Array.isArray).map((union) => union.flatMap(expand)),
  ];
  return factors.reduce(
    (forms, factor) =>
      forms.length > 1 && forms.length * factor.length > MAX_ALTERNATIVES
        ? forms
        : forms.flatMap((form) => factor.map((other) => both(form, other))),
    [own],
  );
}

export const propertiesOf = (form: Fields): Fields => fieldsOf(form.properties);

export const requiredOf = (form: Fields): string[] => (form.required as string[] | undefined) ?? [];

/** What each form says of a property, for those that name it. */
export function schemasOfProperty(forms: Fields[], name: string): unknown[] {
  return forms.map(propertiesOf).flatMap((properties) => (Object.hasOwn(properties, name) ? [properties[name]] : []));
}

export function propertyNames(forms: Fields[]): string[] {
  return [...new Set(forms.flatMap((form) => Object.keys(propertiesOf(form))))];
}

/** The values that a schema lists, if it lists them. */
export function listedValues(node: unknown): unknown[] | undefined {
  if (!isRecord(node)) return undefined;
  return 'const' in node ? [node.const] : Array.isArray(node.enum) ? node.enum : undefined;
}

function both(first: Fields, second: Fields): Fields {
  const forms = [first, second];
  const merged = { ...first, ...second };
  if (first.required && second.required) merged.required = [...new Set(forms.flatMap(requiredOf))];
  if (first.properties && second.properties) {
    merged.properties = Object.fromEntries(
      propertyNames(forms).map((name) => [name, schemasOfProperty(forms, name).reduce(intersection)]),
    );
  }
  return merged;
}

function intersection(first: unknown, second: unknown): unknown {
  return isRecord(first) && isRecord(second) ? both(first, second) : first === true ? second : second && first;
}
