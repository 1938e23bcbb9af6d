/** Hands over news from several sources, in the order of its coming. `Promise.race` would leak at each event. */
export class Inbox<Item> {
  readonly #items: (Item | { error: unknown })[] = [];
  #wake?: () => void;

  put(item: Item | { error: unknown }): void {
    this.#items.push(item);
    this.#wake?.();
  }

  /** Resolves once the item or the failure is in. */
  expect(promise: Promise<Item>): Promise<void> {
    return promise.then(
      (item) => this.put(item),
      (error: unknown) => this.put({ error }),
    );
  }

  async take(): Promise<Item | { error: unknown }> {
    if (this.#items.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#items.shift() as Item;
  }
}
