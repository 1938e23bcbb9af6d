// The model is untrained: this proves only that a real server, which builds a grammar from each schema, takes ours.
import { agent, createToolkit } from 'loopchart';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { tool } from '../support/loop.js';
import { describeWith } from './services.js';

const object = (properties) => ({ type: 'object', properties });
const tree = z.object({ name: z.string(), children: z.lazy(() => z.array(tree)).optional() });
const odd = {
  unanchored: object({ a: { type: 'string', pattern: '\\S' } }),
  lookahead: object({ a: { type: 'string', pattern: '^(?!-)[\\w-]+$' } }),
  plain: object({ a: { type: 'string', pattern: '^[^/]{1,40}\\.(md|txt)$' } }),
  long: object({ a: object({ b: { type: 'string', maxLength: 2000 } }) }),
  anything: object({
    a: true,
    b: { type: 'array' },
    c: { type: 'any', description: 'Any value.' },
    d: { enum: [1, 2] },
  }),
  foreign: object({ a: { type: 'int', nullable: true, minimum: 0, exclusiveMinimum: true } }),
  tuple: object({ a: { type: 'array', items: [{ type: 'number' }, { $ref: '#/properties/a/items/0' }] } }),
  bare: { type: 'object' },
  union: z.union([z.object({ to: z.email() }), z.object({ at: z.iso.datetime() })]),
  tree,
};

describeWith('llama-server', 'odd schemas on a real model server', (baseUrl) => {
  const ask = async (name, hooks = {}) => {
    const toolkit = await createToolkit({
      builtins: false,
      extraTools: [tool(name, () => 'ok', { inputSchema: odd[name] })],
    });
    const requestParams = { max_tokens: 1 };
    const options = { baseUrl, model: 'tiny', style: 'openai', maxTurns: 1, retries: 0, requestParams, hooks } as const;
    return (await agent('a').loop(options, toolkit).run('Go.')).error?.message;
  };

  it('faces a server that does refuse a schema as it was written', async () => {
    const tools = [{ type: 'function', function: { name: 'foreign', description: '', parameters: odd.foreign } }];
    expect(await ask('foreign', { beforeLLM: () => ({ tools }) })).toMatch(/schema/i);
  });

  it.each(Object.keys(odd))('is not refused: %s', async (name) => {
    expect(await ask(name)).toBeUndefined();
  });
});
