/** A field of a reply that should be a string. One that is missing, or is anything else, counts as empty. */
export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
