/** An object with string keys, such as a tool's arguments. */
export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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

/** What JSON keeps of a value, with a bigint as its digits. Throws on a cycle. */
export function toJson<T>(value: T): T {
  const text: string | undefined = stringify(value);
  return (text === undefined ? undefined : JSON.parse(text)) as T;
}

export function stringify(value: unknown): string | undefined {
  return JSON.stringify(value, (_, item: unknown) => (typeof item === 'bigint' ? item.toString() : item));
}

/** The value of a JSON text, or undefined if it is none. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Drops the keys whose value is undefined, so that the object is equal to itself after a trip through JSON. */
export function defined<T extends object>(fields: T): T {
  const kept: Partial<T> = {};
  for (const key of Object.keys(fields) as (keyof T)[]) if (fields[key] !== undefined) kept[key] = fields[key];
  return kept as T;
}
