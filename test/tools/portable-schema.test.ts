import { Validator } from '@cfworker/json-schema';
import fc from 'fast-check';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { portableSchema } from '../../src/tools/portable-schema.js';
import { play, tool } from '../support/loop.js';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const shown = (inputSchema) => portableSchema(tool('t', () => {}, { inputSchema }).inputSchema);
const shownField = (field) => shown(object({ field })).properties.field;
const [text, whole] = [{ type: 'string' }, { type: 'integer' }];
const basket = z.discriminatedUnion('op', [
  z.object({ op: z.literal('add'), item: z.string(), count: z.number().optional() }),
  z.object({ op: z.literal('clear') }),
]);

describe('the root of a schema', () => {
  it('is one object for a union, whose members are told in words', () => {
    expect(shown(basket)).toEqual({
      ...object({ op: { type: 'string', enum: ['add', 'clear'] }, item: text, count: { type: 'number' } }),
      required: ['op'],
      description: expect.stringContaining('{ op: "add", item, count? } or { op: "clear" }'),
    });
  });

  it('joins an intersection, behind a reference too', () => {
    const $defs = {
      Both: { allOf: [object({ a: text }, { required: ['a'] }), object({ b: whole }, { required: ['b'] })] },
    };
    expect(shown({ $ref: '#/$defs/Both', $defs })).toEqual(object({ a: text, b: whole }, { required: ['a', 'b'] }));
  });

  it('keeps its properties when a union only says which are required', () => {
    const schema = shown(
      object({ id: whole, name: text }, { oneOf: [{ required: ['id'] }, { required: ['name'] }], not: {} }),
    );
    expect(schema).toEqual(
      object({ id: whole, name: text }, { description: expect.stringContaining('{ id, name? } or { id?, name }') }),
    );
  });

  it('has properties, and stays open, when it named none', () => {
    expect(shown({ type: 'object' })).toEqual(object({}, { additionalProperties: true }));
  });
});

describe('a field', () => {
  it.each([
    [
      'an old tuple',
      { type: 'array', items: [text], additionalItems: false },
      { type: 'array', prefixItems: [text], items: {}, maxItems: 1 },
    ],
    ['an array of anything', { type: 'array' }, { type: 'array', items: {} }],
    [
      'flags on bounds',
      { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
      { exclusiveMinimum: 0, maximum: 9 },
    ],
    ['nullable', { ...text, nullable: true }, { type: ['string', 'null'] }],
    ['a boolean schema', true, {}],
    ['unset keywords', { ...text, enum: null, description: null, default: null }, { ...text, default: null }],
    ["another language's type", { type: 'int', minimum: '1' }, { ...whole, minimum: 1 }],
    ['a required flag', object({ a: { ...text, required: true } }), object({ a: text }, { required: ['a'] })],
    ['a required name with no property', object({}, { required: ['a'] }), object({ a: {} }, { required: ['a'] })],
    ['an enum of numbers', { ...whole, enum: [1, 2] }, { ...whole, description: 'One of [1,2]' }],
    ['properties with no type', { properties: { a: text } }, object({ a: text })],
    ['a long bound', { ...text, maxLength: 2000 }, { ...text, description: 'maxLength: 2000' }],
    [
      'keys by pattern',
      { patternProperties: { '\\w': text } },
      { additionalProperties: text, description: 'Keys match the pattern \\w' },
    ],
  ])('is reworded for %s', (_, field, expected) => {
    expect(shownField(field)).toEqual(expected);
  });

  it.each(['^(?!-)[a-z-]+$', '^\\p{L}+$', '[a-z]+', '^\\S+$', '^(a)\\1$', '^a{1,2000}$', '^a+?$', '^[[:alpha:]]$'])(
    'has the pattern %s in its description',
    (pattern) => {
      const description = `A name.\nMust match the pattern ${pattern}`;
      expect(shownField({ ...text, description: 'A name.', pattern })).toEqual({ ...text, description });
    },
  );

  it.each([
    { ...text, pattern: '^[^/]{1,40}\\.(md|txt)$', maxLength: 50 },
    { type: 'object' },
    object(
      { pattern: text, id: text, $ref: text, nullable: text },
      { default: { pattern: '(?=a)', id: 'x', nullable: true } },
    ),
    object({ type: text }, { dependencies: { type: ['userId'] } }),
  ])('is left alone when servers take it: %j', (field) => {
    expect(shownField(field)).toEqual(field);
  });
});

describe('a reference', () => {
  it('is replaced by its target, wherever that stood', () => {
    const pair = { type: 'array', items: [whole, { $ref: '#/properties/pair/items/0' }] };
    const schema = object(
      { pair, room: { $ref: '#/definitions/Room', description: 'Where.' } },
      { definitions: { Room: text } },
    );
    expect(shown(schema)).toEqual(
      object({
        pair: { type: 'array', prefixItems: [whole, whole], items: {} },
        room: { ...text, description: 'Where.' },
      }),
    );
  });

  it('stays where the schema is recursive, and still resolves', () => {
    const tree = z.object({ name: z.string(), children: z.lazy(() => z.array(tree)).optional() });
    const validator = new Validator(structuredClone(shown(tree)));
    const nested = (name) => ({ name: 'a', children: [{ name: 'b', children: [{ name }] }] });
    expect([validator.validate(nested('c')).valid, validator.validate(nested(3)).valid]).toEqual([true, false]);
  });

  it('does not multiply the size of a schema', () => {
    const level = (at) => object({ left: { $ref: `#/$defs/n${at + 1}` }, right: { $ref: `#/$defs/n${at + 1}` } });
    const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`n${at}`, at < 39 ? level(at) : text]));
    expect(JSON.stringify(shown({ $ref: '#/$defs/n0', $defs })).length).toBeLessThan(15_000);
  });
});

describe('the portable form', () => {
  it('is sent, while calls are validated against the original', async () => {
    const tools = [tool('basket', () => 'ok', { inputSchema: basket })];
    const script = [reply.call('basket', { op: 'add' }), reply.call('basket', { op: 'clear' }), reply.text('Done.')];
    const { outcome, sent } = await play(script, { tools });
    expect(sent(0).tools[1].function.parameters).toEqual(shown(basket));
    expect(outcome.result.toolCalls.map((call) => call.isError)).toEqual([true, false]);
  });

  it('is made once, and leaves the original as it was', () => {
    const schema = object({ a: { type: 'array', nullable: true } });
    const before = structuredClone(schema);
    expect(portableSchema(schema)).toBe(portableSchema(schema));
    expect(schema).toEqual(before);
  });

  it('takes all arguments that the original takes', async () => {
    const field = fc.constantFrom(
      text,
      whole,
      true,
      { const: 'x' },
      { enum: ['x', 'y'] },
      { ...text, nullable: true },
      { pattern: 'x' },
    );
    const name = fc.constantFrom('a', 'b');
    const member = fc.record(
      { properties: fc.dictionary(name, field), required: fc.uniqueArray(name), additionalProperties: fc.boolean() },
      { requiredKeys: ['properties'] },
    );
    // A member that does not name a property takes any value for it, which the merged form does not offer.
    const closed = member.map((each) => ({ ...each, additionalProperties: false }));
    const schemas = fc.oneof(
      member,
      fc.record({ allOf: fc.array(member, { minLength: 1, maxLength: 2 }) }),
      fc.record({ anyOf: fc.array(closed, { minLength: 1, maxLength: 3 }) }),
    );
    let accepted = 0;
    const property = fc.asyncProperty(
      schemas,
      fc.dictionary(name, fc.constantFrom('x', 'y', 1, null)),
      async (inputSchema, args) => {
        const checked = await tool('t', () => {}, { inputSchema }).validate(args);
        if (!checked.ok) return true;
        accepted++;
        return new Validator(structuredClone(shown(inputSchema))).validate(checked.value).valid;
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 250 });
    expect(accepted).toBeGreaterThan(30);
  });
});
