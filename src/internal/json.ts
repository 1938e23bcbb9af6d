import { attempt } from './attempt.js';

/** An object with string keys, such as a tool's arguments. */
export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The fields of a value that may be no object, and then has none. */
export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function isPlainObject(value: unknown): value is Fields {
  if (!isRecord(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Comparing with Object.prototype would refuse objects from another realm, such as an iframe.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A deep copy. Strings are shared, which keeps it cheap, and so are instances of the user's own classes. */
export function copy<T>(value: T): T {
  return mapLeaves(value, copyLeaf);
}

function copyLeaf(leaf: unknown): unknown {
  if (typeof leaf !== 'object') return leaf;
  if (leaf instanceof Date) return new Date(leaf);
  if (leaf instanceof URL) return new URL(leaf);
  if (leaf instanceof Set) return new Set(copy([...leaf]));
  if (leaf instanceof Map) return new Map(copy([...leaf]));
  return leaf;
}

export function mapLeaves<T>(value: T, change: (leaf: unknown) => unknown): T {
  if (Array.isArray(value)) return value.map((item: unknown) => mapLeaves(item, change)) as T;
  if (!isPlainObject(value)) return change(value) as T;
  // Spreading defines own keys, so a key named __proto__ stays data when it is assigned below.
  const fields: Fields = { ...value };
  for (const key of Object.keys(fields)) fields[key] = mapLeaves(fields[key], change);
  return fields as T;
}

/** A value as JSON data: see {@link stringify}. Throws on a cycle. */
export function toJson<T>(value: T, onHidden?: (what: string) => void): T {
  const text = stringify(value, onHidden);
  return (text === undefined ? undefined : JSON.parse(text)) as T;
}

/**
 * JSON text that keeps what `JSON.stringify` would lose in silence, such as a Map's entries. A value whose contents
 * cannot be read is written as its class's name, and `onHidden` hears of it.
 */
export function stringify(value: unknown, onHidden?: (what: string) => void): string | undefined {
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item === 'bigint' || (typeof item === 'number' && !Number.isFinite(item))) return String(item);
    if (typeof item === 'function') onHidden?.('function');
    return isRecord(item) && !isPlainObject(item) ? contentsOf(item, onHidden) : item;
  });
}

function contentsOf(instance: object, onHidden?: (what: string) => void): unknown {
  if (instance instanceof Map) {
    return [...instance.keys()].every((key) => typeof key === 'string') ? Object.fromEntries(instance) : [...instance];
  }
  if (instance instanceof Error) return Object.assign({ name: instance.name, message: instance.message }, instance);
  if (instance instanceof RegExp) return String(instance);
  if (Object.keys(instance).length > 0) return instance;
  // Reading an iterator would use it up, and it may have no end.
  if (Symbol.iterator in instance && !('next' in instance)) return [...(instance as Iterable<unknown>)];
  const name = instance.constructor?.name || 'object';
  onHidden?.(name);
  return `[${name}]`;
}

/** Whether two JSON values are equal, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && isSameJson((a as Fields)[key], (b as Fields)[key]));
}

/** JSON data, with the parts of `original`, such as Dates, put back wherever it holds their images. */
export function revived(image: unknown, original: unknown): unknown {
  if (isSameJson(image, toJson(original))) return original;
  if (Array.isArray(image) && Array.isArray(original)) return image.map((item, at) => revived(item, original[at]));
  if (!isRecord(image) || !isPlainObject(original)) return image;
  return Object.fromEntries(Object.entries(image).map(([key, item]) => [key, revived(item, original[key])]));
}

/** The value of a JSON text, or undefined if it is none. */
export function tryParse(text: string): unknown {
  return attempt(() => JSON.parse(text));
}

/** Drops the keys whose value is undefined, so that the object is equal to itself after a trip through JSON. */
export function defined<T extends object>(fields: T): T {
  const kept: Partial<T> = {};
  for (const key of Object.keys(fields) as (keyof T)[]) if (fields[key] !== undefined) kept[key] = fields[key];
  return kept as T;
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

/** Half of a surrogate pair makes servers refuse the whole request. */
export function wellFormed<Value>(value: Value): Value {
  return mapLeaves(value, (leaf) => (typeof leaf === 'string' ? leaf.toWellFormed() : leaf));
}
