/** A pure function that works out its result once for each object. The object must not change. */
export function memoized<Key extends object, Value extends {}>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
}
