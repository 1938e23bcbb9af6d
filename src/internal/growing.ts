/**
 * Folds lists that grow at the end, as a transcript does. A list that extends the last one costs only its new items,
 * which `add` puts into the same sum, so use a sum at once. Items are known by identity, so they must not change.
 * Any other list starts a new sum, and `add` then gets the `earlier` one for each item that has kept its place.
 * What is remembered of a list lives as long as its first item.
 */
export function foldGrowing<Item extends object, Sum>(
  empty: () => Sum,
  add: (sum: Sum, item: Item, earlier?: Sum) => unknown,
): (items: readonly Item[]) => Sum {
  const folds = new WeakMap<Item, { seen: Item[]; sum: Sum }>();
  return (items) => {
    const [first] = items;
    if (!first) return empty();
    const last = folds.get(first);
    const fold = last && startsWith(items, last.seen) ? last : { seen: [], sum: empty() };
    folds.set(first, fold);
    for (const item of items.slice(fold.seen.length)) {
      add(fold.sum, item, last?.seen[fold.seen.length] === item ? last.sum : undefined);
      fold.seen.push(item);
    }
    return fold.sum;
  };
}

/** Maps such lists, and converts only the new items. */
export function mapGrowing<Item extends object, Value>(
  convert: (item: Item) => Value,
): (items: readonly Item[]) => readonly Value[] {
  return foldGrowing<Item, Value[]>(
    () => [],
    (values, item, earlier) => values.push(earlier ? (earlier[values.length] as Value) : convert(item)),
  );
}

function startsWith<Item>(items: readonly Item[], start: readonly Item[]): boolean {
  for (let at = 0; at < start.length; at++) if (items[at] !== start[at]) return false;
  return true;
}
