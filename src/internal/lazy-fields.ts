/** Adds fields that are made when they are first read. In all else they are ordinary fields. */
export function withLazyFields<Base extends object, Lazy extends object>(
  base: Base,
  makers: { [Key in keyof Lazy]: () => Lazy[Key] },
): Base & Lazy {
  for (const key of Object.keys(makers) as (keyof Lazy)[]) {
    let made: { value: unknown } | undefined;
    Object.defineProperty(base, key, {
      enumerable: true,
      configurable: true,
      get: () => (made ??= { value: makers[key]() }).value,
      set(value: unknown) {
        made = { value };
      },
    });
  }
  return base as Base & Lazy;
}
