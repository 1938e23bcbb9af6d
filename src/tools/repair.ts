import { type Fields, isPlainObject, tryParse } from '../internal/json.js';
import {
  alternativesOf,
  listedValues,
  propertiesOf,
  propertyNames,
  requiredOf,
  schemasOfProperty,
} from './alternatives.js';
import type { SchemaDocument } from './read-json-schema.js';

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*|[[\]{}]/gi;
/** Inside a string, JSON has passed none of the limits on a reply. */
const MAX_DEPTH = 32;

/**
 * Arguments with the slips mended that the schema leaves one reading of. A value may change its spelling, never its
 * worth. The result has yet to be validated. With nothing to mend, it is the very value that was given.
 */
export function repair(args: unknown, document: SchemaDocument): unknown {
  const formsOf = (schemas: unknown[]): Fields[] => schemas.flatMap((schema) => alternativesOf(schema, document));

  function mend(given: unknown, schemas: unknown[]): unknown {
    const all = formsOf(schemas);
    const value = typeof given === 'string' && !all.some((form) => admits(form, given)) ? unquoted(given) : given;
    const forms = all.filter((form) => admits(form, value));
    if (forms.length === 0) return given;
    if (Array.isArray(value)) return mendList(value, forms);
    return isPlainObject(value) ? mendFields(value, forms) : value;
  }

  function mendList(list: unknown[], forms: Fields[]): unknown[] {
    const schemasAt = (at: number): unknown[] =>
      forms.map(({ prefixItems, items }) => (prefixItems as unknown[] | undefined)?.[at] ?? items);
    const mended = list.map((item, at) => mend(item, schemasAt(at)));
    return mended.every((item, at) => item === list[at]) ? list : mended;
  }

  function mendFields(given: Fields, all: Fields[]): Fields {
    const fields = renamed(given, all);
    const chosen = all.filter((form) => isTagged(form, fields));
    const forms = chosen.length > 0 ? chosen : all;
    const entries = Object.entries(fields).flatMap(([name, value]): [string, unknown][] => {
      const named = schemasOfProperty(forms, name);
      if (named.length === 0) return [[name, mend(value, forms.map(schemaOfOthers))]];
      if (value !== null) return [[name, mend(value, named)]];
      const isRequired = forms.every((form) => requiredOf(form).includes(name));
      return isRequired || formsOf(named).some((form) => admits(form, null)) ? [[name, null]] : [];
    });
    const isSame =
      entries.length === Object.keys(fields).length && entries.every(([key, item]) => item === fields[key]);
    return isSame ? fields : Object.fromEntries(entries);
  }

  return mend(args, [document.root]);
}

/** What a form says of the properties that it does not name. */
function schemaOfOthers(form: Fields): unknown {
  return form.patternProperties ? true : form.additionalProperties;
}

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** Whether the form takes values of this one's type. */
function admits(form: Fields, value: unknown): boolean {
  const type = typeOf(value);
  const types = [form.type ?? type].flat();
  const isOfType = types.includes(type) || (types.includes('integer') && Number.isInteger(value));
  return isOfType && (listedValues(form)?.some((listed) => typeOf(listed) === type) ?? true);
}

/** Whether the fields pick this member of a union, by the properties that it fixes to one string. */
function isTagged(form: Fields, fields: Fields): boolean {
  return Object.entries(propertiesOf(form)).every(([name, schema]) => {
    const [tag, ...others] = listedValues(schema) ?? [];
    return typeof tag !== 'string' || others.length > 0 || (fields[name] ?? tag) === tag;
  });
}

/** `file_path` for `filePath`, when no other name on either side could be meant. */
function renamed(fields: Fields, forms: Fields[]): Fields {
  // In a map, any key may be meant as it is.
  const isMap = ({ patternProperties, additionalProperties: rest }: Fields): boolean =>
    Boolean(patternProperties) || (isPlainObject(rest) && Object.keys(rest).length > 0);
  if (forms.some(isMap)) return fields;
  const fold = (name: string): string => name.toLowerCase().replace(/(?<=[^_-])[_-]/g, '');
  const keys = Object.keys(fields);
  const names = propertyNames(forms);
  const [foldedKeys, foldedNames] = [keys.map(fold), names.map(fold)];
  const isOnce = (list: string[], item: string): boolean =>
    list.includes(item) && list.indexOf(item) === list.lastIndexOf(item);
  const meant = foldedKeys.map((key, at) =>
    isOnce(foldedNames, key) && isOnce(foldedKeys, key) ? names[foldedNames.indexOf(key)] : keys[at],
  );
  if (meant.every((name, at) => name === keys[at])) return fields;
  return Object.fromEntries(keys.map((key, at) => [meant[at] as string, fields[key]]));
}

/** The value whose JSON the text is, or else the text. */
function unquoted(text: string): unknown {
  const value = tryParse(/^(True|False)$/.test(text) ? text.toLowerCase() : text);
  if (value === undefined) return text;
  let depth = 0;
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    if ('[{'.includes(token)) depth++;
    else if (']}'.includes(token)) depth--;
    else if (!token.startsWith('"') && !isExact(token)) return text;
    if (depth > MAX_DEPTH) return text;
  }
  return value;
}

function isExact(digits: string): boolean {
  const number = Number(digits);
  const shortest = digits.includes('.') && !/e/i.test(digits) ? digits.replace(/\.?(?<!0)0+$/, '') : digits;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === shortest;
}
