import type { Fields } from '../../internal/json.js';
import { enforce } from '../limits.js';
import { type ItemContext, type ItemType, OutputItem, textOf } from './output-item.js';

/** Where an event says that it belongs. Servers omit, repeat or change either. */
interface Address {
  id: string;
  index: unknown;
}

/** The items of one reply, and which of them each event belongs to. */
export class Output {
  #items: OutputItem[] = [];
  #calls = 0;
  readonly #latest = new Map<string, OutputItem>();
  readonly #context: ItemContext;

  constructor(context: ItemContext) {
    this.#context = context;
  }

  /** The item that a delta belongs to, which may never have been announced. */
  at(type: ItemType, address: Address): OutputItem {
    return this.#find(type, address) ?? this.#open(type, address);
  }

  /** Takes `output_item.added`, and says whether it was news. */
  announce(stated: Fields, index: unknown): boolean {
    const type = typeOf(stated);
    if (!type) return true;
    const address = { id: textOf(stated.id), index };
    const found = this.#find(type, address);
    const isOpen = found && !found.isDone && agrees(found, stated);
    const isRepeat = isOpen && found.isAnnounced && !found.isClosed && found.id === address.id && found.index === index;
    const item = isOpen && (isRepeat || !found.isAnnounced) ? found : this.#open(type, address);
    item.announce(stated);
    if (item.callId) this.#latest.set(`call ${item.callId}`, item);
    return !isRepeat;
  }

  /** Takes `output_item.done`. */
  complete(stated: Fields, index: unknown): void {
    const type = typeOf(stated);
    if (!type) return;
    const address = { id: textOf(stated.id), index };
    const candidates = [this.#find(type, address), this.#latest.get(`call ${textOf(stated.call_id)}`)];
    // An item is stated whole once. A call that comes again is told from a new one at the end, by its arguments.
    const isFree = (item: OutputItem): boolean =>
      item.status === undefined || (type !== 'function_call' && item.id === address.id && item.index === index);
    const found = candidates.find((item) => item?.type === type && agrees(item, stated) && isFree(item));
    (found ?? this.#open(type, address)).complete(stated);
  }

  /** Takes the list in the final response, which may lack items that were streamed, or have some that were not. */
  restate(output: Fields[]): void {
    const streamed = this.#items;
    const stated = output.filter(typeOf);
    const pairs = pair(stated, streamed);
    this.#items = [];
    const listed = stated.map((fields) => {
      const item = pairs.get(fields) ?? this.#open(typeOf(fields) as ItemType, { id: '', index: undefined });
      item.complete(fields);
      return item;
    });
    const added = this.#items;
    const isListed = new Set(listed);
    // Some servers list the text of several messages as one.
    const hasText = listed.some((item) => item.type === 'message' && item.text !== '');
    const kept = streamed.filter((item) => isListed.has(item) || !(hasText && item.type === 'message'));
    const isThought = (item: OutputItem): boolean => item.type === 'reasoning';
    this.#items = kept.every((item) => isListed.has(item))
      ? listed
      : [...added.filter(isThought), ...kept, ...added.filter((item) => !isThought(item))];
  }

  /** The items in order. A call that was sent twice counts once, since running it twice would repeat its effect. */
  finish(): OutputItem[] {
    const seen = new Set<string>();
    return this.#items.filter((item) => {
      item.settle();
      const id = item.callId || item.id;
      if (item.type !== 'function_call' || id === '') return true;
      const key = JSON.stringify([id, item.name, item.text]);
      const isNew = !seen.has(key);
      seen.add(key);
      return isNew;
    });
  }

  #find(type: ItemType, address: Address): OutputItem | undefined {
    for (const key of keysOf(type, address)) {
      const item = this.#latest.get(key);
      if (item) return item;
    }
    const byCallId = type === 'function_call' ? this.#latest.get(`call ${address.id}`) : undefined;
    if (byCallId) return byCallId;
    const last = this.#latest.get(type);
    const isElsewhere = address.index !== undefined && last?.index !== undefined;
    return isElsewhere || last?.status !== undefined ? undefined : last;
  }

  #open(type: ItemType, address: Address): OutputItem {
    if (type === 'function_call') enforce(this.#context.limits, 'maxCallsPerReply', ++this.#calls);
    const item = new OutputItem(type, address.index, this.#context);
    item.id = address.id;
    for (const key of [...keysOf(type, address), type]) this.#latest.set(key, item);
    this.#items.push(item);
    return item;
  }
}

function typeOf({ type, role }: Fields): ItemType | undefined {
  if (type === 'reasoning' || type === 'function_call') return type;
  return type === 'message' || (type === undefined && role === 'assistant') ? 'message' : undefined;
}

/** The keys of an address, the most telling first. */
function keysOf(type: ItemType, { id, index }: Address): string[] {
  const byIndex = index === undefined ? [] : [`${type} at ${textOf(index)}`];
  return id === '' ? byIndex : [...byIndex.map((key) => `${key} is ${id}`), `${type} is ${id}`, ...byIndex];
}

function agrees(item: OutputItem, { call_id, name }: Fields): boolean {
  const fits = (known: string, stated: unknown): boolean => known === '' || !stated || known === textOf(stated);
  return fits(item.callId, call_id) && fits(item.name, name);
}

/** Pairs listed items with streamed ones: by their ids, and then in order, since some servers make new ids. */
function pair(stated: Fields[], streamed: OutputItem[]): Map<Fields, OutputItem> {
  const pairs = new Map<Fields, OutputItem>();
  const free = new Set(streamed);
  const traits: [(item: OutputItem) => string, (fields: Fields) => string][] = [
    [(item) => item.callId, (fields) => textOf(fields.call_id)],
    [(item) => item.id, (fields) => textOf(fields.id)],
    [(item) => item.name, (fields) => textOf(fields.name)],
    [(item) => (item.name === '' ? 'nameless' : ''), () => 'nameless'],
  ];
  for (const [ofItem, ofFields] of traits) {
    const stacks = new Map<string, OutputItem[]>();
    for (const item of [...free].toReversed()) {
      if (ofItem(item) === '') continue;
      const key = `${item.type} ${ofItem(item)}`;
      const stack = stacks.get(key) ?? [];
      stack.push(item);
      stacks.set(key, stack);
    }
    for (const fields of stated) {
      const item = pairs.has(fields) ? undefined : stacks.get(`${typeOf(fields)} ${ofFields(fields)}`)?.pop();
      if (item && free.delete(item)) pairs.set(fields, item);
    }
  }
  return pairs;
}
