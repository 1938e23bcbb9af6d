import { matchesSchema } from 'loopchart';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { toolWarnings } from '../../src/tools/tool-warnings.js';
import { tool } from '../support/loop.js';

const text = { type: 'string' };
const taking = (properties, more = {}) => tool('t', () => {}, { inputSchema: { type: 'object', properties, ...more } });

async function expectToTell(field, good, bad) {
  const validate = (args) => taking({ field }, { $defs: { text } }).validate(args);
  expect(await validate({ field: good })).toEqual({ ok: true, value: { field: good } });
  expect(await validate({ field: bad })).toEqual({ ok: false, problem: expect.stringMatching(/^field/) });
}

describe('validation', () => {
  it.each([
    [{ ...text, nullable: true }, null, 1],
    [{ ...text, enum: ['a'], nullable: true }, null, 'b'],
    [{ $ref: '#/$defs/text', nullable: true }, null, 1],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true }, 0.5, 0],
    [{ type: 'number', maximum: 5, exclusiveMaximum: false }, 5, 6],
    [{ type: 'array', items: [text], additionalItems: false }, ['a'], ['a', 'b']],
    [{ type: 'STRING', enum: null }, 'a', 1],
    [{ type: 'dict', properties: { a: { type: 'any', required: true } } }, { a: 1 }, {}],
    [
      {
        type: 'array',
        prefixItems: [
          { $id: 'Name', ...text },
          { $id: 'Name', ...text },
        ],
      },
      ['a', 'b'],
      ['a', 1],
    ],
    [{ patternProperties: { '^x\\-': text }, additionalProperties: false }, { 'x-a': '' }, { y: '' }],
    [{ format: 'date-time' }, '2031-03-04T05:06:07', '2031-02-30T05:06:07'],
    [{ format: 'date-time' }, '2031-03-04T05:06:07+01:00', 'tomorrow'],
    [{ format: 'time' }, '09:30:00', '25:30:00'],
  ])('reads %j', expectToTell);

  it.each([
    ['^a\\:\\d\\-\\_$', 'a:4-_', 'a:4'],
    ['^[\\w-.]+$', 'a-b.c', 'a/b'],
    ['^[+-\\d]+$', '+-1', ','],
    ['\\A(?P<year>\\d{4})\\Z', '2031', '20311'],
    ['(?i)^[^x-z]b[c-e]\\d$', 'ABD1', 'Ybd1'],
    ['(?s)^a.b$', 'a\nb', 'ab'],
    ['^[[:alpha:]_]+$', 'a_Z', 'a]'],
    ['^{\\w{,2}}$', '{ab}', '{abc}'],
    ['^\\p{L}\\-$', 'é-', '1-'],
  ])('reads the pattern %s', (pattern, good, bad) => expectToTell({ ...text, pattern }, good, bad));

  it('of an answer stays strict about offsets, and passes no pattern that it cannot read', async () => {
    expect((await matchesSchema({ format: 'date-time' })({ text: '"2031-03-04T05:06:07"' })).ok).toBe(false);
    await expect(matchesSchema({ pattern: '^a++$' })({ text: '"b"' })).rejects.toThrow('regular expression');
  });
});

describe('a warning', () => {
  const LOCAL = 'openai http://127.0.0.1:8080/v1';

  it('tells of a pattern that goes unchecked', async () => {
    const odd = taking({ field: { ...text, pattern: '^a++$' } });
    expect((await odd.validate({ field: 'aa' })).ok).toBe(true);
    expect(toolWarnings([odd], LOCAL)).toEqual([expect.stringMatching(/tool "t" .*\^a\+\+\$.* not checked/)]);
  });

  it('tells of a schema that cannot describe itself, until it has parameters', () => {
    const inputSchema = { '~standard': { version: 1, vendor: 'old', validate: z.object({})['~standard'].validate } };
    const blind = tool('t', () => {}, { inputSchema });
    expect(toolWarnings([{ ...blind, name: 'u' }], LOCAL)).toEqual([expect.stringMatching(/tool "u" .*`parameters`/)]);
    const described = tool('t', () => {}, { inputSchema, parameters: { type: 'object' } });
    expect(toolWarnings([described, tool('bare', () => {})], LOCAL)).toEqual([]);
  });

  it('tells of an argument name that Anthropic refuses', () => {
    const tools = [taking({ 'filter[name]': text, 'page.size': text })];
    expect(toolWarnings(tools, 'anthropic https://api.anthropic.com')).toEqual([
      expect.stringContaining('filter[name]'),
    ]);
    expect(toolWarnings(tools, LOCAL)).toEqual([]);
  });

  it.each([
    [LOCAL, 128],
    ['responses https://api.x.ai/v1', 200],
    ['openai https://generativelanguage.googleapis.com/v1beta/openai', 512],
  ])('tells of more tools than %s takes', (provider, limit) => {
    const tools = Array.from({ length: limit + 1 }, (_, at) => tool(`t${at}`, () => {}));
    expect(toolWarnings(tools, provider)).toEqual([expect.stringContaining(`more than ${limit}`)]);
    expect(toolWarnings(tools.slice(1), provider)).toEqual([]);
    expect(toolWarnings(tools, 'anthropic https://api.anthropic.com')).toEqual([]);
  });
});
