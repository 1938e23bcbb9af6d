/** A `className` of those names that hold. */
export function classes(names: Record<string, unknown>): string {
  return Object.keys(names)
    .filter((name) => names[name])
    .join(' ');
}
