import fc from 'fast-check';
import { matchesSchema } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { addSchema, play, tool } from '../support/loop.js';

const validator = (inputSchema) => {
  const made = tool('t', () => {}, { inputSchema });
  return (args) => made.validate(args);
};
const order = z.strictObject({
  count: z.int().optional(),
  price: z.number().optional(),
  isGift: z.boolean().optional(),
  note: z.string().nullable().optional(),
  size: z.enum(['small', 'large']).optional(),
  code: z.union([z.string().min(3), z.int()]).optional(),
  lines: z.array(z.object({ id: z.int(), tag: z.string().optional() })).optional(),
  at: z.tuple([z.string(), z.number()]).optional(),
  stock: z.record(z.string(), z.number()).optional(),
  anything: z.array(z.unknown()).optional(),
});

describe.each([
  ['a Standard Schema', order],
  // The copy drops the hidden field that makes zod's output a Standard Schema too.
  ['a JSON Schema', { ...z.toJSONSchema(order, { target: 'draft-7' }) }],
])('arguments for %s', (_, schema) => {
  const validate = validator(schema);

  it.each([
    [
      { count: '2', price: '-1.50', isGift: 'False' },
      { count: 2, price: -1.5, isGift: false },
    ],
    [{ count: null, size: null, note: null }, { note: null }],
    [
      { is_gift: true, Count: '3' },
      { isGift: true, count: 3 },
    ],
    [{ lines: '[{"ID": "4", "tag": null}]' }, { lines: [{ id: 4 }] }],
    [
      { at: ['1', '2'], stock: { Count: '3' } },
      { at: ['1', 2], stock: { Count: 3 } },
    ],
    [
      { count: '1', note: 'null', code: '123', anything: ['1'] },
      { count: 1, note: 'null', code: '123', anything: ['1'] },
    ],
    ['{"count": 1}', { count: 1 }],
  ])('are repaired, and the given value is left alone: %j', async (args, value) => {
    const before = structuredClone(args);
    expect(await validate(args)).toEqual({ ok: true, value });
    expect(args).toEqual(before);
  });

  it.each([
    ...['9007199254740993', '0.12345678901234567890', '1e999', '1e-999', '007', '0x10', '', '1,5'].map((price) => ({
      price,
    })),
    { count: '2.5' },
    { count: true },
    { isGift: '1' },
    { note: 12 },
    { size: 'Small' },
    { code: '12' },
    { count: 1, Count: 2 },
    { COUNT: 1, Count: 2 },
    { lines: { id: 1 } },
    { lines: '[{"id": 1}' },
    { lines: [{ id: null }] },
    { anything: '[9007199254740993]' },
    { anything: `${'['.repeat(40)}${']'.repeat(40)}` },
    { stock: { a: null } },
  ])('are refused where a repair would guess, or change a value: %j', async (args) => {
    expect((await validate(args)).ok).toBe(false);
  });

  it('are refused for what is still wrong after the repair', async () => {
    const { problem } = await validate({ count: '2', size: 'huge' });
    expect(problem).toMatch(/^size/);
    expect(problem).not.toContain('count');
  });

  it('never get another number than their digits say', async () => {
    const property = fc.asyncProperty(fc.bigInt(-(2n ** 55n), 2n ** 55n), async (digits) => {
      const { ok, value } = await validate({ price: String(digits) });
      return ok ? BigInt(value.price) === digits : !Number.isSafeInteger(Number(digits));
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe('a repair', () => {
  it('follows the member of a union that the arguments name', async () => {
    const member = (by, key) => z.object({ by: z.literal(by), key, top: z.int() });
    const validate = validator(z.discriminatedUnion('by', [member('id', z.int()), member('name', z.string())]));
    expect((await validate({ by: 'id', key: '7', top: '1' })).value).toEqual({ by: 'id', key: 7, top: 1 });
    expect((await validate({ by: 'name', key: '7', top: '1' })).value).toEqual({ by: 'name', key: '7', top: 1 });
  });

  it('goes by the issues of a schema that cannot write JSON Schema', async () => {
    const validate = validator(
      z3.object({ ids: z3.array(z3.number()), top: z3.number().default(3), name: z3.string() }),
    );
    expect((await validate({ ids: ['1', 2], top: null, name: '5' })).value).toEqual({ ids: [1, 2], top: 3, name: '5' });
  });

  it('keeps a key named __proto__ as data', async () => {
    const { value } = await validator(addSchema)(JSON.parse('{"a": "1", "b": 2, "__proto__": {"c": 3}}'));
    expect([Object.keys(value), value.c]).toEqual([['a', 'b', '__proto__'], undefined]);
  });

  it('comes before the guardrails, which see what the tool gets', async () => {
    const seen = [];
    const spec = { guardrails: [({ args }) => void seen.push(args)] };
    const { added } = await play([reply.call('add', { A: '1', b: '2' }), reply.text('3')], { spec });
    expect([seen, added]).toEqual([[{ a: 1, b: 2 }], [{ a: 1, b: 2 }]]);
  });

  it('is not made to a final reply, whose text the caller gets as it is', async () => {
    expect((await matchesSchema(addSchema)({ text: '{"a": "1", "b": 2}' })).ok).toBe(false);
  });
});
