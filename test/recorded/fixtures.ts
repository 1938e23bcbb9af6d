import { readFileSync, writeFileSync } from 'node:fs';

export const pathOf = (name) => new URL(`../fixtures/recorded/${name}.json`, import.meta.url);

const read = (name) => JSON.parse(readFileSync(pathOf(name), 'utf8'));
const rows = (items) => items.join(',\n');

/** What was written to a store, or given as a checkpoint, in version 1 of the format. */
export const readVersion1 = () => read('stored-v1');

/** A record is made of texts, and most of them repeat. So each is kept once, and the record holds its position. */
export function writeRecords(name, records) {
  const texts = new Map();
  const positionOf = (text) => texts.get(text) ?? texts.set(text, texts.size).get(text);
  const packed = Object.entries(records).map(
    ([title, record]) =>
      `${JSON.stringify(title)}:${JSON.stringify(record, (_, item) => (typeof item === 'string' ? positionOf(item) : item))}`,
  );
  const table = [...texts.keys()].map((text) => JSON.stringify(text));
  writeFileSync(pathOf(name), `{"texts":[\n${rows(table)}\n],"records":{\n${rows(packed)}\n}}\n`);
}

export function readRecords(name) {
  const { texts, records } = read(name);
  return JSON.parse(JSON.stringify(records), (_, item) => (typeof item === 'number' ? texts[item] : item));
}
