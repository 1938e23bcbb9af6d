import { expect, it, vi } from 'vitest';
import { mapGrowing } from '../../src/internal/growing.js';

const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => ({ name }));

it('converts only the items that a list has gained', () => {
  const convert = vi.fn(({ name }) => name);
  const names = mapGrowing(convert);
  expect([names([a, b]).join(''), names([a, b, c, d]).join(''), convert.mock.calls.length]).toEqual(['ab', 'abcd', 4]);
});

it('does not convert an item again that has kept its place behind a change', () => {
  const copies = mapGrowing((item) => ({ ...item }));
  const [, , before] = copies([a, b, c]);
  expect(copies([a, d, c])[2]).toBe(before);
});

it.each([
  ['is shorter', [a, b], 'ab'],
  ['differs only in the middle', [a, d, c], 'adc'],
  ['is empty', [], ''],
])('starts afresh with a list that %s', (_, list, expected) => {
  const names = mapGrowing(({ name }: { name: string }) => name);
  names([a, b, c]);
  expect([names(list).join(''), names([a, b, c]).join('')]).toEqual([expected, 'abc']);
});
