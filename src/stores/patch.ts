import { type Fields, isRecord } from '../internal/json.js';

/** How one JSON value becomes another. A field whose patch is null is removed. */
export type Patch =
  { value: unknown } | { fields: Record<string, Patch | null> } | { length: number; items: Record<string, Patch> };

/** Undefined if the two are equal. */
export function patchBetween(before: unknown, after: unknown): Patch | undefined {
  if (before === after) return undefined;
  if (Array.isArray(before) && Array.isArray(after)) {
    const items = after.map((item, at) => [at, patchBetween(before[at], item)]).filter(([, patch]) => patch);
    return items.length > 0 || before.length !== after.length
      ? { length: after.length, items: Object.fromEntries(items) }
      : undefined;
  }
  if (!isRecord(before) || !isRecord(after)) return { value: after };
  const fields = [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((key) => [key, fieldPatch(own(before, key), own(after, key))])
    .filter(([, patch]) => patch !== undefined);
  return fields.length > 0 ? { fields: Object.fromEntries(fields) } : undefined;
}

function fieldPatch(before: unknown, after: unknown): Patch | null | undefined {
  return after === undefined && before !== undefined ? null : patchBetween(before, after);
}

/** It throws if the patch does not fit the value. */
export function patched(before: unknown, patch: Patch): unknown {
  if ('value' in patch) return patch.value;
  if ('items' in patch) {
    if (!Array.isArray(before) || patch.length > before.length + Object.keys(patch.items).length)
      throw new TypeError('The patch does not fit.');
    return Array.from({ length: patch.length }, (_, at) =>
      patch.items[at] ? patched(before[at], patch.items[at]) : before[at],
    );
  }
  if (!isRecord(before)) throw new TypeError('The patch does not fit.');
  const changed = Object.entries(patch.fields).map(([key, each]) => [
    key,
    each ? patched(own(before, key), each) : undefined,
  ]);
  return Object.fromEntries(
    Object.entries({ ...before, ...Object.fromEntries(changed) }).filter(([, value]) => value !== undefined),
  );
}

function own(fields: Fields, key: string): unknown {
  return Object.hasOwn(fields, key) ? fields[key] : undefined;
}
