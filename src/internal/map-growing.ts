/**
 * Maps lists that grow at the end, as a transcript does, and converts only the items that the last such list lacked.
 * Items are known by identity, so they must not change. What is remembered of a list lives as long as its first item.
 */
export function mapGrowing<Item extends object, Value>(
  convert: (item: Item) => Value,
): (items: readonly Item[]) => readonly Value[] {
  const lists = new WeakMap<Item, { items: readonly Item[]; values: readonly Value[] }>();
  return (items) => {
    const [first] = items;
    if (!first) return [];
    const last = lists.get(first);
    const values = items.map((item, at) => (last?.items[at] === item ? (last.values[at] as Value) : convert(item)));
    lists.set(first, { items, values });
    return values;
  };
}
