/** A generator whose reader can leave while it waits: `return` first aborts `left`. */
export function leavable<Item>(
  items: AsyncGenerator<Item, undefined>,
  left: AbortController,
): AsyncIterableIterator<Item> {
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    next: () => items.next(),
    // A generator would put `return` behind a `next` that is still waiting, which may be for ever.
    return() {
      left.abort();
      return items.return(undefined);
    },
  };
}
